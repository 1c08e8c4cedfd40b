// The message being written, and those on their way to the host.
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { SessionState } from '../../protocol/items.ts';
import { findMentions, isMentioned } from '../../protocol/mentions.ts';
import type { Result } from '../../protocol/methods.ts';
import type { FileReference, GivenFile } from '../../protocol/methods/runs.ts';
import type { Run, Wait } from '../../protocol/resources.ts';
import { labelOf, useActiveFile, withReferences } from './attachments/references.tsx';
import { checkLimits, encode, MAX_FILES, snapshot } from './attachments/uploads.ts';
import { joined, useDrafts } from './drafts.tsx';
import { rememberPrompt } from './input/recall.ts';
import { usePorts, type Ports } from './ports.ts';
import type { Shown } from './shown.ts';

export interface Destination extends Shown {
  state?: SessionState;
}

interface Outbox {
  text: string;
  setText: (text: string) => void;
  uploads: File[];
  attach: (files: File[]) => Promise<void>;
  /** The editor's active file comes first. */
  references: FileReference[];
  refer: (references: FileReference[]) => void;
  detach: (file: File | FileReference) => void;
  blank: boolean;
  sending: string[];
  send: (queue: boolean) => Promise<void>;
  /** Sends what is not the draft. If that fails, it joins the draft. */
  sendAside: (text: string, references: FileReference[]) => Promise<unknown>;
  /** Sends what was said, which answers no wait. It resolves with the run that took it. */
  sendSpoken: (text: string) => Promise<string>;
  /** Ends the run. What was queued joins the draft. */
  stop: (sessionId: string) => Promise<void>;
}

interface Written {
  text: string;
  uploads: File[];
  references: FileReference[];
}

interface Message extends Written {
  active?: FileReference;
  queue: boolean;
  spoken?: true;
}

type Delivered = Result<'session/send'> & { sessionId: string };

/** A prompt replaces an interrupted run, so only the others take a message. */
export function steerable(state: SessionState | undefined): Run | undefined {
  return state?.run?.status === 'interrupted' ? undefined : state?.run;
}

/** A workflow cannot be steered, so a message queues behind it. */
export function runsWorkflow(state: SessionState | undefined): boolean {
  return state?.workflow !== undefined && state.workflow.runId === steerable(state)?.id;
}

/** The question that a message would answer. */
export function questionOf(state: SessionState | undefined): Wait | undefined {
  return state?.waits.find(({ kind }) => kind === 'question');
}

export function useOutbox(destination: Destination): Outbox {
  const ports = usePorts();
  const [{ message: text, uploads, references, sending }, update] = useDrafts();
  const [open, removeActive] = useActiveFile();
  const active = references.some((it) => open && labelOf(it) === labelOf(open)) ? undefined : open;
  const blank = !text.trim() && uploads.length + references.length === 0;
  /** The message in flight, and the session that it went to. The next one follows it there. */
  const ahead = useRef<Promise<string | undefined> | undefined>(undefined);
  /** By run, as they were written. The host gives back only their text. */
  const queued = useRef(new Map<string, Written>());

  useLayoutEffect(
    () =>
      ports.shell.on('shell/restorePrompt', ({ text: prompt }) =>
        update((last) => ({ message: joined(prompt, last.message) })),
      ),
    [ports.shell],
  );

  useLayoutEffect(() => ports.shell.on('shell/editPrompt', (edit) => update(() => ({ edit }))), [ports.shell]);

  useLayoutEffect(() => ports.shell.on('shell/addReferences', (added) => refer(added.references)), [ports.shell]);

  function refer(added: FileReference[]): void {
    update((last) => ({ references: withReferences(last.references, added) }));
  }

  function detach(file: File | FileReference): void {
    if (file === active) return removeActive();
    update((last) => ({
      uploads: last.uploads.filter((it) => it !== file),
      references: last.references.filter((it) => it !== file),
    }));
  }

  async function attach(files: File[]): Promise<void> {
    checkLimits([...uploads, ...files]);
    const copies = await Promise.all(files.map(snapshot));
    update((last) => ({ uploads: [...last.uploads, ...copies] }));
  }

  async function send(queue: boolean): Promise<void> {
    if (blank) return;
    checkLimits(uploads);
    rememberPrompt(ports.storage, destination.workspace, text);
    update(() => ({ message: '', uploads: [], references: [] }));
    await post({ text, uploads, references, active, queue });
  }

  function takeBack(messages: Written[]): void {
    update((last) => ({
      message: joined(...messages.map((it) => it.text), last.message),
      uploads: [...messages.flatMap((it) => it.uploads), ...last.uploads],
    }));
    refer(messages.flatMap((it) => it.references));
  }

  async function stop(sessionId: string): Promise<void> {
    const { withdrawn } = await ports.client.call('session/stop', { sessionId });
    takeBack(withdrawn.map((it) => queued.current.get(it.runId) ?? { text: it.text, uploads: [], references: [] }));
  }

  async function post(message: Message): Promise<string> {
    update((last) => ({ sending: [...last.sending, message.text] }));
    const delivery = Promise.resolve(ahead.current).then((created) =>
      deliver(ports, { ...destination, sessionId: destination.sessionId ?? created }, message),
    );
    const settled = (ahead.current = delivery.then(
      ({ sessionId }) => sessionId,
      () => undefined,
    ));
    try {
      const { runId, effect } = await delivery;
      if (effect === 'started') queued.current.clear();
      if (effect === 'queued') queued.current.set(runId, message);
      return runId;
    } catch (error) {
      takeBack([message]);
      throw error;
    } finally {
      update((last) => ({ sending: last.sending.slice(1) }));
      if (ahead.current === settled) ahead.current = undefined;
    }
  }

  return {
    text,
    setText: (message) => update(() => ({ message })),
    uploads,
    attach,
    references: active ? [active, ...references] : references,
    refer,
    detach,
    blank,
    sending,
    send,
    sendAside: (aside, about) => post({ text: aside, uploads: [], references: about, queue: true }),
    sendSpoken: (said) => post({ text: said, uploads: [], references: [], active, queue: false, spoken: true }),
    stop,
  };
}

async function deliver({ client, shell }: Ports, to: Destination, message: Message): Promise<Delivered> {
  const { uploads, references, active, queue, spoken } = message;
  const sessionId = to.sessionId ?? (await shell.call('shell/createSession', {})).sessionId;
  // The host takes no blank message.
  const text = message.text.trim()
    ? message.text
    : `Attached: ${[...references.map(labelOf), ...uploads.map(({ name }) => name)].join(', ')}`;
  const attachments: GivenFile[] = [...references, ...(await Promise.all(uploads.map(encode)))];
  if (to.editor && isMentioned('problems', findMentions(text)))
    attachments.push({ name: 'Problems', ...(await shell.call('shell/problems', {})) });
  if (active && attachments.length < MAX_FILES) attachments.push(active);
  const waitId = spoken ? null : questionOf(to.state)?.id;
  const params = { sessionId, text, attachments, queue, spoken, waitId, model: to.picked };
  return { sessionId, ...(await client.call('session/send', params)) };
}
