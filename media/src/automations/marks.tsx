// States and times, as the list and an automation's page both show them.
import type { VNode } from 'preact';
import type { Automation, Occurrence } from '../../../protocol/methods/automations.ts';
import { Icon } from '../controls.tsx';

const MARKS: Record<Automation['state'] | Occurrence['status'], { word: string; icon: string }> = {
  active: { word: 'Active', icon: 'watch' },
  paused: { word: 'Paused', icon: 'debug-pause' },
  finished: { word: 'Finished', icon: 'check-all' },
  archived: { word: 'Archived', icon: 'archive' },
  running: { word: 'Running', icon: 'loading' },
  waiting: { word: 'Needs you', icon: 'bell-dot' },
  retrying: { word: 'Will retry', icon: 'sync' },
  completed: { word: 'Completed', icon: 'pass' },
  failed: { word: 'Failed', icon: 'error' },
  stopped: { word: 'Stopped', icon: 'debug-stop' },
};

export function Mark({ of }: { of: keyof typeof MARKS }): VNode {
  return (
    <span class="state" data-state={of}>
      <Icon name={MARKS[of].icon} />
      {MARKS[of].word}
    </span>
  );
}

/** Its state, what is under way or went wrong, and its next time. */
export function Standing({ automation: { state, busy, latest, nextAt, timeZone } }: { automation: Automation }): VNode {
  const isElsewhere =
    nextAt && timeOf(nextAt, timeZone) !== timeOf(nextAt, Intl.DateTimeFormat().resolvedOptions().timeZone);
  return (
    <span class="standing">
      <Mark of={state} />
      {latest && (busy || latest.status === 'failed') && <Mark of={latest.status} />}
      {nextAt && (
        <span>
          Next: {timeOf(nextAt)}
          {isElsewhere && ', your time'}
        </span>
      )}
    </span>
  );
}

/** In the client's zone, unless another is named. */
export function timeOf(time: string, timeZone?: string): string {
  const date = new Date(time);
  return date.toLocaleString(undefined, {
    timeZone,
    weekday: 'short',
    year: date.getFullYear() === new Date().getFullYear() ? undefined : 'numeric',
    month: 'short',
    day: 'numeric',
    hour: 'numeric',
    minute: '2-digit',
    second: date.getSeconds() > 0 && timeZone ? '2-digit' : undefined,
  });
}
