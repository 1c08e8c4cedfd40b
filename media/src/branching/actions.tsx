// What can be done from a message: edit it, try it again, fork there, or rewind to it.
import type { VNode } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import type { Item, PromptItem } from '../../../protocol/items.ts';
import { copy } from '../clipboard.ts';
import { Button } from '../controls.tsx';
import { usePorts } from '../ports.ts';
import { Problem } from '../problem.tsx';
import { useAttempt } from '../state.ts';
import { ReadAloud } from '../voice/speech.tsx';
import { isByModel } from '../workflows/model.ts';

interface Props {
  sessionId: string;
  item: Item;
  onEdit: (prompt: PromptItem) => void;
}

/** A reply that leads into calls is part of a longer answer, which has its actions at the end. */
export function hasActions(item: Item, next: Item | undefined): boolean {
  if (item.kind === 'reply') return !item.live && item.text.trim() !== '' && next?.kind !== 'tool';
  return item.kind === 'prompt' || item.kind === 'rewind';
}

export function Actions(props: Props): VNode {
  // They are not drawn again for each piece of a streaming reply.
  return useMemo(() => <Buttons {...props} />, [props.sessionId, props.item.id]);
}

function Buttons({ sessionId, item, onEdit }: Props): VNode {
  const { client, shell } = usePorts();
  const { busy, error, run } = useAttempt();
  const button = (icon: string, label: string, act: () => Promise<unknown>): VNode => (
    <Button look="quiet" icon={icon} label={label} disabled={busy} onClick={() => run(act)} />
  );
  const rewind = (): Promise<unknown> => shell.call('shell/rewind', { to: item.id });
  async function fork(): Promise<void> {
    const { id } = await client.call('session/fork', { sessionId, at: item.id });
    await shell.call('shell/showSession', { sessionId: id });
  }

  return (
    <>
      <div class="message-actions" data-of={item.kind}>
        {item.kind === 'rewind' && (
          <Button look="link" label="Undo This Rewind" disabled={busy} onClick={() => run(rewind)}>
            Undo
          </Button>
        )}
        {item.kind === 'prompt' && (
          <>
            <Copy label="Copy the Prompt" text={item.text} />
            <Button look="quiet" icon="edit" label="Edit in a Fork" onClick={() => onEdit(item)} />
            {button('repo-forked', 'Fork at This Prompt', fork)}
            {button('discard', 'Rewind to Before This', rewind)}
          </>
        )}
        {item.kind === 'reply' && (
          <>
            <Copy label="Copy the Answer" text={item.text} />
            <ReadAloud reply={item} />
            {isByModel(item) &&
              button('refresh', 'Retry with a Model…', () => shell.call('shell/retry', { at: item.id }))}
            {button('repo-forked', 'Fork from Here', fork)}
            {button('git-branch', 'Fork into a Worktree', () => shell.call('shell/forkWorktree', { at: item.id }))}
            {button('discard', 'Rewind to Here', rewind)}
          </>
        )}
      </div>
      <Problem error={error} />
    </>
  );
}

function Copy({ label, text }: { label: string; text: string }): VNode {
  const [copied, setCopied] = useState(false);
  return (
    <Button look="quiet" icon={copied ? 'check' : 'copy'} label={label} onClick={() => void copy(text, setCopied)} />
  );
}
