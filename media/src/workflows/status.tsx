// How a step's status, name and time look, wherever a step shows.
import type { VNode } from 'preact';
import type { StepStatus } from '../../../protocol/methods/workflows.ts';
import { Icon } from '../controls.tsx';

const LOOKS: Record<StepStatus, { icon: string; word: string }> = {
  pending: { icon: 'circle-large-outline', word: 'Not started' },
  running: { icon: 'loading', word: 'Running' },
  waiting: { icon: 'watch', word: 'Waiting' },
  done: { icon: 'pass', word: 'Done' },
  failed: { icon: 'error', word: 'Failed' },
  skipped: { icon: 'circle-slash', word: 'Skipped' },
  stopped: { icon: 'stop-circle', word: 'Stopped' },
};

export function StatusMark({ status }: { status: StepStatus }): VNode {
  const { icon, word } = LOOKS[status];
  return (
    <span class="step-mark" data-status={status} role="img" aria-label={word} title={word}>
      <Icon name={icon} />
    </span>
  );
}

/** Above the card of a call that a step made. In the card's own line it would crowd out the subject. */
export function StepCaption({ step }: { step: string | undefined }): VNode | null {
  if (!step) return null;
  return (
    <p class="hint clipped step" title={`Step ${step}`}>
      <span class="unseen">Step </span>
      {step}
    </p>
  );
}

/** In two units at most: "40 ms", "1.2 s", "3 m 5 s", "2 h 10 m". */
export function duration(ms: number): string {
  if (ms < 999.5) return `${Math.round(ms)} ms`;
  if (ms < 9950) return `${(ms / 1000).toFixed(1)} s`;
  const seconds = Math.round(ms / 1000);
  if (seconds < 60) return `${seconds} s`;
  const minutes = Math.floor(seconds / 60);
  return minutes < 60 ? `${minutes} m ${seconds % 60} s` : `${Math.floor(minutes / 60)} h ${minutes % 60} m`;
}
