import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { ToolItem, ToolStatus } from '../../../protocol/items.ts';
import { Attachments } from '../attachments/chips.tsx';
import { Button, Icon, Twistie, Verbatim } from '../controls.tsx';
import { Counts, Diff, isUnchanged } from '../diff.tsx';
import { Figure, isMedia } from '../made/figure.tsx';
import { useCan, usePorts } from '../ports.ts';
import { Problem } from '../problem.tsx';
import { useAttempt } from '../state.ts';
import { plural } from '../text.ts';
import { TodoList } from '../todos.tsx';
import { StepCaption } from '../workflows/status.tsx';
import { Output } from './output.tsx';

interface Look {
  icon: string;
  verb: string;
  /** The verb once the call has succeeded. */
  done: string;
  subject?: 'file' | 'code';
}

const LOOKS = new Map<string, Look>([
  ['read_file', { icon: 'file', verb: 'Read', done: 'Read', subject: 'file' }],
  ['edit_file', { icon: 'edit', verb: 'Edit', done: 'Edited', subject: 'file' }],
  ['write_file', { icon: 'new-file', verb: 'Write', done: 'Wrote', subject: 'file' }],
  ['delete_file', { icon: 'trash', verb: 'Delete', done: 'Deleted' }],
  ['move_file', { icon: 'arrow-right', verb: 'Move', done: 'Moved' }],
  ['search', { icon: 'search', verb: 'Search', done: 'Searched', subject: 'code' }],
  ['list_files', { icon: 'list-tree', verb: 'List', done: 'Listed' }],
  ['diagnostics', { icon: 'warning', verb: 'Check problems', done: 'Checked problems' }],
  [
    'find_definition',
    { icon: 'symbol-method', verb: 'Find definition', done: 'Looked for definition', subject: 'code' },
  ],
  ['find_references', { icon: 'references', verb: 'Find references', done: 'Looked for references', subject: 'code' }],
  ['run_command', { icon: 'terminal', verb: 'Run', done: 'Ran', subject: 'code' }],
  ['check_command', { icon: 'pulse', verb: 'Check command', done: 'Checked command', subject: 'code' }],
  ['stop_command', { icon: 'stop-circle', verb: 'Stop command', done: 'Stopped command', subject: 'code' }],
  ['web_fetch', { icon: 'globe', verb: 'Fetch', done: 'Fetched' }],
  ['generate_image', { icon: 'file-media', verb: 'Make an image', done: 'Made an image' }],
  ['edit_image', { icon: 'file-media', verb: 'Edit an image', done: 'Edited an image' }],
  ['upscale_image', { icon: 'file-media', verb: 'Upscale an image', done: 'Upscaled an image' }],
  ['generate_video', { icon: 'device-camera-video', verb: 'Make a video', done: 'Made a video' }],
  ['animate_image', { icon: 'device-camera-video', verb: 'Animate an image', done: 'Animated an image' }],
  ['generate_speech', { icon: 'unmute', verb: 'Make speech', done: 'Made speech' }],
  ['generate_music', { icon: 'music', verb: 'Make music', done: 'Made music' }],
  ['generate_sound', { icon: 'unmute', verb: 'Make a sound', done: 'Made a sound' }],
  ['core_memory_append', { icon: 'bookmark', verb: 'Add to block', done: 'Added to block' }],
  ['core_memory_replace', { icon: 'bookmark', verb: 'Change block', done: 'Changed block' }],
  ['archival_memory_insert', { icon: 'bookmark', verb: 'Archive a memory', done: 'Archived a memory' }],
  ['archival_memory_search', { icon: 'search', verb: 'Search memory', done: 'Searched memory' }],
  ['conversation_search', { icon: 'history', verb: 'Search messages', done: 'Searched messages' }],
  ['todo', { icon: 'checklist', verb: 'Update to-dos', done: 'Updated to-dos' }],
  ['ask_user', { icon: 'question', verb: 'Ask', done: 'Asked' }],
  ['wait_for_event', { icon: 'symbol-event', verb: 'Wait for', done: 'Received', subject: 'code' }],
]);

const STATUS_LABELS: Partial<Record<ToolStatus, string>> = {
  failed: 'Failed',
  denied: 'Declined',
  skipped: 'Not run',
  interrupted: 'Interrupted',
};

export function ToolCard({ item, waiting }: { item: ToolItem; waiting: boolean }): VNode {
  const { shell } = usePorts();
  const { name, status, change, output, rule } = item;
  const subject = change?.to ? `${change.path} → ${change.to.path}` : item.subject;
  const unchanged = change !== undefined && isUnchanged(change);
  const diff = unchanged ? undefined : item.diff;
  const look = LOOKS.get(name) ?? { icon: 'tools', verb: name, done: name };
  const done = unchanged ? 'Left unchanged' : look.done;
  const verb = status === 'done' ? done : look.verb;
  const busy = status === 'streaming' || status === 'running';
  const opensFiles = useCan('shell/openFile');
  const opening = useAttempt();
  // Output that the user watched arrive stays open, so that nothing jumps when the command ends.
  const [chosen, setChosen] = useState<boolean>();
  if (chosen === undefined && status === 'running' && output) setChosen(true);
  const open = chosen ?? false;
  // What was only read was not made.
  const made = item.attachments?.filter((file) => name !== 'read_file' && isMedia(file)) ?? [];

  return (
    <div class="tool" data-status={status} role="group" aria-label={`${verb} ${subject}`} aria-busy={busy}>
      <StepCaption step={item.step} />
      <div class="line">
        <Icon name={busy ? 'loading' : look.icon} />
        <span class="verb">{verb}</span>
        {opensFiles && look.subject === 'file' && subject && (status === 'done' || name !== 'write_file') ? (
          <Button
            look="link"
            title={`Open ${subject}`}
            onClick={() =>
              opening.run(() =>
                shell.call('shell/openFile', { path: change?.path ?? subject, line: firstChangedLine(diff) }),
              )
            }
          >
            <Verbatim text={subject} />
          </Button>
        ) : (
          <span class={`clipped ${look.subject ?? ''}`} title={subject}>
            <Verbatim text={subject} />
          </span>
        )}
        {change && <Counts change={change} />}
        {item.sandboxed && (
          <span class="mark" role="img" aria-label="Sandboxed" title="In the sandbox">
            <Icon name="shield" />
          </span>
        )}
        <span class="status">{statusLabel(item, waiting)}</span>
        {(diff || output || rule) && <Twistie open={open} label="Details" onToggle={() => setChosen(!open)} />}
      </div>
      {made.map((file, at) => (
        <Figure key={`${at} ${file.id}`} file={file} />
      ))}
      <Attachments files={item.attachments?.filter((file) => !made.includes(file))} />
      <Problem error={opening.error} />
      {open && (
        <div class="details">
          {item.todos?.length ? (
            <TodoList todos={item.todos} />
          ) : diff ? (
            <Diff diff={diff} />
          ) : (
            output && <Output text={output} live={busy} />
          )}
          {rule && <p class="hint">Rule: {rule}</p>}
        </div>
      )}
    </div>
  );
}

function statusLabel({ status, argumentLines }: ToolItem, waiting: boolean): string | undefined {
  if (waiting) return 'Waiting';
  if (status === 'streaming' && argumentLines > 1) return plural(argumentLines, 'line');
  return STATUS_LABELS[status];
}

function firstChangedLine(diff = ''): number | undefined {
  const [, start, context = ''] = /^@@ -\S+ \+(\d+).*\r?\n((?: .*\r?\n)*)/m.exec(diff) ?? [];
  return start ? Math.max(1, Number(start) + context.split('\n').length - 1) : undefined;
}
