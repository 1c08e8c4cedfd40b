import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Item } from '../../../protocol/items.ts';
import { pastedFiles } from '../attachments/attach.tsx';
import { isEnter } from '../controls.tsx';
import { useCompletion } from './completion.tsx';
import { useRecall } from './recall.ts';

const INPUT_ID = 'message';

/** On a touch screen the focus would bring up a keyboard, over what the user is reading. */
export function focusComposer(): void {
  if (matchMedia('(pointer: coarse)').matches) return;
  document.getElementById(INPUT_ID)?.focus();
}

interface Props {
  workspace: string;
  items: readonly Item[];
  text: string;
  placeholder: string;
  onText: (text: string) => void;
  onFiles: (files: File[]) => void;
  onSend: (queue: boolean) => void;
}

export function Input({ workspace, items, text, placeholder, onText, onFiles, onSend }: Props): VNode {
  /** Where the user last typed. Moving the caret, or a recalled prompt, opens no list. */
  const [caret, setCaret] = useState<number>();
  const completion = useCompletion(text, caret, replaceRange);
  const recall = useRecall(workspace, items);

  function press(event: KeyboardEvent, input: HTMLTextAreaElement): boolean {
    if (completion.takes(event)) return true;
    if (/^(Arrow|Home|End|Page)/.test(event.key) || isEnter(event)) setCaret(undefined);
    if (isEnter(event)) {
      onSend(event.altKey);
      return true;
    }
    const step = { ArrowUp: 1, ArrowDown: -1 }[event.key];
    if (!step || event.shiftKey || event.altKey || event.ctrlKey || event.metaKey) return false;
    const beyond = step > 0 ? text.slice(0, input.selectionStart) : text.slice(input.selectionEnd);
    const recalled = beyond.includes('\n') ? undefined : recall(text, step);
    if (recalled === undefined) return false;
    onText((input.value = recalled));
    // At the edge, so that the next press goes on in the same direction.
    if (step > 0 && recalled.includes('\n')) input.setSelectionRange(0, 0);
    return true;
  }

  return (
    <>
      {completion.list}
      <textarea
        id={INPUT_ID}
        aria-label="Message Cairn"
        aria-autocomplete="list"
        {...completion.aria}
        placeholder={placeholder}
        enterkeyhint="send"
        dir="auto"
        value={text}
        onInput={({ currentTarget }) => {
          onText(currentTarget.value);
          setCaret(currentTarget.selectionStart);
        }}
        onBlur={() => setCaret(undefined)}
        onPointerDown={() => setCaret(undefined)}
        onPaste={(event) => {
          const files = pastedFiles(event);
          if (files.length === 0) return;
          event.preventDefault();
          onFiles(files);
        }}
        onKeyDown={(event) => {
          if (!event.isComposing && press(event, event.currentTarget)) event.preventDefault();
        }}
      />
    </>
  );
}

/** At the caret, with a space on each side that needs one. */
export function insertWords(words: string): void {
  const input = document.getElementById(INPUT_ID);
  if (!(input instanceof HTMLTextAreaElement)) return;
  const { value, selectionStart: start, selectionEnd: end } = input;
  const before = /[^\s([{]/.test(value.charAt(start - 1)) ? ' ' : '';
  const text = before + words + (/[\p{L}\p{N}]/u.test(value.charAt(end)) ? ' ' : '');
  if (document.hasFocus() && document.activeElement === input) return replaceRange(start, end, text);
  // The user has turned to something else, which keeps the focus.
  input.setRangeText(text, start, end, 'end');
  input.dispatchEvent(new Event('input', { bubbles: true }));
}

function replaceRange(start: number, end: number, text: string): void {
  const input = document.getElementById(INPUT_ID);
  if (!(input instanceof HTMLTextAreaElement)) return;
  input.focus();
  input.setSelectionRange(start, end);
  // oxlint-disable-next-line no-deprecated -- Nothing else changes a text area and keeps its Undo.
  document.execCommand('insertText', false, text);
}
