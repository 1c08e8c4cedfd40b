import type { VNode } from 'preact';
import { KEPT_KEYS, keepKeys } from '../../../protocol/keep-keys.ts';
import { Button } from '../controls.tsx';
import { usePorts } from '../ports.ts';
import { Problem } from '../problem.tsx';
import { useAttempt } from '../state.ts';

/** The host then tries again by itself. */
export function KeepKeys(): VNode {
  const { client } = usePorts();
  const { busy, error, run } = useAttempt();
  return (
    <>
      <div class="actions">
        <Button disabled={busy} onClick={() => run(() => keepKeys(client))}>
          Keep Keys for Unattended Runs
        </Button>
      </div>
      <p class="hint">{KEPT_KEYS}</p>
      <Problem error={error} />
    </>
  );
}
