import type { VNode } from 'preact';
import { useErrorBoundary, useMemo, useState } from 'preact/hooks';
import type { CompactionItem, Item, NoticeItem, PromptItem, ReplyItem } from '../../../protocol/items.ts';
import { Attachments } from '../attachments/chips.tsx';
import { Button, Icon } from '../controls.tsx';
import { Countdown } from '../countdown.tsx';
import { Markdown } from '../markdown/markdown.tsx';
import { Message } from '../problem.tsx';
import { SubagentCard } from '../subagents.tsx';
import { MemoryCard } from './memory-card.tsx';
import { ToolCard } from './tool-card.tsx';

interface RowProps {
  item: Item;
  waiting: boolean;
  undone?: boolean;
  /** Nothing follows it, nothing runs, and its run could go on. A workflow is replayed instead. */
  isLast?: boolean;
}

export function Row({ item, waiting, undone, isLast }: RowProps): VNode {
  // Markdown nested past the parser's stack, say, must cost only its own formatting.
  const failed = Boolean(useErrorBoundary()[0]);
  // Preact skips a node that it has seen before.
  return useMemo(
    () => (failed ? plain(item) : draw({ item, waiting, undone, isLast })),
    [item, waiting, undone, isLast, failed],
  );
}

function draw({ item, waiting, undone = false, isLast }: RowProps): VNode {
  switch (item.kind) {
    case 'prompt':
      return <Prompt item={item} />;
    case 'reply':
      return <Reply item={item} />;
    case 'tool':
      return item.name === 'task' || (item.name === 'prompt' && item.step) ? (
        <SubagentCard item={item} waiting={waiting} />
      ) : (
        <ToolCard item={item} waiting={waiting} />
      );
    case 'notice':
      return <Notice item={item} isLast={isLast} />;
    case 'compaction':
      return <Compaction item={item} />;
    case 'memory':
      return <MemoryCard item={item} undone={undone} />;
    case 'rewind':
      return <Message level="info">{item.text}</Message>;
    default:
      return plain(item);
  }
}

function plain({ text }: { text: string }): VNode {
  return <p class="plain">{text}</p>;
}

function Prompt({ item }: { item: PromptItem }): VNode {
  return (
    <article class="prompt" aria-label="You" tabIndex={0}>
      {item.steering && <span class="hint">Sent during the run</span>}
      <p class="plain" dir="auto">
        {item.text}
      </p>
      <Attachments files={item.attachments} />
    </article>
  );
}

function Reply({ item: { text, reasoning, live } }: { item: ReplyItem }): VNode | null {
  const [open, setOpen] = useState(false);
  if (!text.trim() && !reasoning.trim()) return null;
  return (
    <article class="reply" aria-label="Cairn" aria-busy={live}>
      {reasoning.trim() && (
        <div class="reasoning">
          <Button
            look="quiet"
            icon={open ? 'chevron-down' : 'chevron-right'}
            expanded={open}
            onClick={() => setOpen(!open)}
          >
            {live && !text ? 'Thinking…' : 'Reasoning'}
          </Button>
          {open && <Markdown text={reasoning} live={live} />}
        </div>
      )}
      {text && <Markdown text={text} live={live} />}
    </article>
  );
}

function Compaction({ item: { text, summary, live } }: { item: CompactionItem }): VNode {
  const [open, setOpen] = useState(false);
  return (
    <section class="compaction reasoning" aria-label="Compaction" aria-busy={live}>
      {summary ? (
        <Button
          look="quiet"
          icon={open ? 'chevron-down' : 'chevron-right'}
          title="The model sees this summary in place of the older messages"
          expanded={open}
          onClick={() => setOpen(!open)}
        >
          {text}
        </Button>
      ) : (
        <p>
          <Icon name={live ? 'loading' : 'fold'} />
          {text}
        </p>
      )}
      {open && summary && <Markdown text={summary} />}
    </section>
  );
}

function Notice({ item: { level, code, text, until }, isLast }: { item: NoticeItem; isLast?: boolean }): VNode {
  return (
    <Message level={level} code={code} retries={isLast && (level === 'error' || code === 'timed_out')}>
      {text} {until && <Countdown until={until} />}
    </Message>
  );
}
