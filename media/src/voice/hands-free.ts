// Listens, sends at a pause, and listens again once the answer has been said. The microphone is closed in between.
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { CairnError, fromWire } from '../../../protocol/errors.ts';
import type { Item, SessionState } from '../../../protocol/items.ts';
import { steerable } from '../outbox.ts';
import { usePorts } from '../ports.ts';
import { PATIENCE_SECONDS, record, transcribe, type Progress } from './recording.ts';
import { useSpeech } from './speech.tsx';

/** For the room to fall silent after Cairn's own voice. */
const ECHO_MS = 300;

export interface Conversation {
  state: SessionState | undefined;
  items: readonly Item[];
  /** Resolves with the run that took it. */
  sendSpoken: (text: string) => Promise<string>;
}

export interface HandsFree {
  phase?: 'listening' | 'transcribing' | 'working' | 'speaking' | 'waiting';
  progress?: Progress;
  /** Why it ended. */
  error?: CairnError;
  dismiss: () => void;
}

export function useHandsFree(conversation: Conversation): HandsFree {
  const ports = usePorts();
  const { mode, speaker, source, whose, endHandsFree, error: speechError } = useSpeech();
  const { state, items } = conversation;
  const isOn = mode === 'handsFree';
  const [progress, setProgress] = useState<Progress>();
  const [heard, setHeard] = useState<File>();
  const [sentTo, setSentTo] = useState<string>();
  const [error, setError] = useState<CairnError>();
  const latest = useRef({ ...conversation, whose });
  latest.current = { ...conversation, whose };

  function fail(cause: unknown): void {
    setError(fromWire(cause));
    endHandsFree();
  }
  useEffect(() => endHandsFree, []);
  useEffect(() => {
    if (speechError) endHandsFree();
  }, [speechError]);
  useLayoutEffect(() => {
    if (isOn) setError(undefined);
    setHeard(undefined);
    setSentTo(undefined);
  }, [isOn]);

  // The host's answer to a message may come before the view has its run.
  if (sentTo && (state?.run?.id === sentTo || items.some(({ runId }) => runId === sentTo))) setSentTo(undefined);
  const wait = state?.waits[0];
  const isWorking = sentTo !== undefined || steerable(state) !== undefined || (!state && whose.sessionId !== undefined);
  const phase = heard ? 'transcribing' : source ? 'speaking' : wait ? 'waiting' : isWorking ? 'working' : 'listening';

  useEffect(() => {
    if (isOn && wait) speaker.say(['I need your answer. Please use the card.'], { ...whose, source: wait.id });
  }, [isOn, wait?.id]);
  const end = items.at(-1);
  const failure = !state?.run && end?.kind === 'notice' && end.level === 'error' ? end.id : undefined;
  useEffect(() => {
    if (isOn && failure) speaker.say(['That failed. The chat says why.'], { ...whose, source: failure });
  }, [failure]);

  const listens = isOn && phase === 'listening';
  useLayoutEffect(() => {
    if (!listens) return undefined;
    const over = new AbortController();
    async function turn({ signal }: AbortController): Promise<void> {
      const take = await record(ports.shell, { signal, untilPause: true, onProgress: setProgress });
      if (signal.aborted) return;
      if (take.hasSpeech) return setHeard(take.toWav());
      throw new CairnError(
        'timeout',
        `Hands-free heard no speech, and ended. It waits ${PATIENCE_SECONDS / 60} minutes.`,
      );
    }
    const timer = setTimeout(() => void turn(over).catch((cause) => over.signal.aborted || fail(cause)), ECHO_MS);
    return () => {
      clearTimeout(timer);
      over.abort();
      setProgress(undefined);
    };
  }, [listens]);

  useLayoutEffect(() => {
    if (!isOn || !heard) return undefined;
    const over = new AbortController();
    const { signal } = over;
    async function send(audio: File): Promise<void> {
      // With a slash in front it would be a command.
      const text = (await transcribe(ports, latest.current.whose, audio, signal)).replace(/^[\s/]+/, '');
      const runId = !signal.aborted && text ? await latest.current.sendSpoken(text) : undefined;
      if (signal.aborted) return;
      setSentTo(runId);
      setHeard(undefined);
    }
    send(heard).catch((cause: unknown) => signal.aborted || fail(cause));
    return () => over.abort();
  }, [isOn, heard]);

  return { phase: isOn ? phase : undefined, progress, error, dismiss: () => setError(undefined) };
}
