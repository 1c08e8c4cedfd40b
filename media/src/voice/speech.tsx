// Reading aloud: one reply on request, or each as it comes.
import { createContext, type VNode } from 'preact';
import { useContext, useEffect, useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import type { ReplyItem } from '../../../protocol/items.ts';
import type { View } from '../../../protocol/view.ts';
import { Button } from '../controls.tsx';
import { useDrafts } from '../drafts.tsx';
import { usePorts } from '../ports.ts';
import { useRoutes, type Routes, type Whose } from './routes.ts';
import { sentencesOf } from './sentences.ts';
import { Speaker, type Speaking } from './speaker.ts';

const READS_KEY = 'cairn.readsReplies';

export type VoiceMode = 'quiet' | 'reading' | 'handsFree';

export interface Speech extends Routes, Speaking {
  speaker: Speaker;
  whose: Whose;
  mode: VoiceMode;
  setMode: (mode: VoiceMode) => void;
  /** Goes back to the mode before it, and lets what is being said end. */
  endHandsFree: () => void;
  read: (reply: ReplyItem) => void;
  /** Also skips what is still to come of the replies that have begun. */
  hush: () => void;
}

export const Speech = createContext<Speech | undefined>(undefined);

export function useSpeech(): Speech {
  const speech = useContext(Speech);
  if (!speech) throw new Error('The voice controls must be rendered inside <Speech>.');
  return speech;
}

export function useSpeechOf({ workspace, sessionId }: Whose, view: View | undefined): Speech {
  const { client, storage } = usePorts();
  const [{ sending }] = useDrafts();
  const { hears, speaks } = useRoutes({ workspace, sessionId }, view?.state.session.pins.media);
  const [speaking, setSpeaking] = useState<Speaking>({});
  const speaker = useMemo(() => new Speaker(client, setSpeaking), [client]);
  useEffect(() => () => speaker.close(), [speaker]);
  const [reads, setReads] = useState(() => storage.load(READS_KEY) === 'true');
  const [isHandsFree, setHandsFree] = useState(false);
  const mode = isHandsFree ? 'handsFree' : reads && speaks ? 'reading' : 'quiet';

  /** How far each reply has been read. Absent until the session's first view, whose replies are old. */
  const places = useRef<Map<string, number> | undefined>(undefined);
  const last = useRef<string | undefined>(undefined);
  useLayoutEffect(() => {
    const isJustCreated = !last.current && sending.length > 0;
    last.current = sessionId;
    places.current = isJustCreated ? new Map() : undefined;
    if (isJustCreated) return;
    speaker.stop();
    setHandsFree(false);
  }, [workspace, sessionId]);

  useLayoutEffect(() => {
    if (!view) return;
    const isFirst = !places.current;
    const known = (places.current ??= new Map());
    // What comes before a reply that is known is an earlier page.
    const newest = view.items.findLastIndex(({ id }) => known.get(id) === Infinity);
    for (const [at, item] of view.items.entries()) {
      const from = known.get(item.id) ?? 0;
      if (item.kind !== 'reply' || from === Infinity) continue;
      if (isFirst || (at < newest && from === 0)) known.set(item.id, Infinity);
      else if (mode !== 'quiet') {
        const { sentences, end } = sentencesOf(item.text, item.live, from);
        known.set(item.id, item.live ? end : Infinity);
        speaker.say(sentences, { workspace, sessionId, source: item.id });
      } else if (!item.live) known.set(item.id, Infinity);
    }
  }, [view, mode]);

  // The same object while a reply streams, since every reply's button hangs on it.
  return useMemo(() => {
    const whose = { workspace, sessionId };
    function hush(): void {
      for (const [id, place] of places.current ?? []) if (place > 0) places.current?.set(id, Infinity);
      speaker.stop();
    }
    return {
      ...speaking,
      hears,
      speaks,
      speaker,
      whose,
      mode,
      hush,
      endHandsFree: () => setHandsFree(false),
      setMode(next) {
        if (next === 'quiet') hush();
        else speaker.unlock();
        setHandsFree(next === 'handsFree');
        if (next === 'handsFree') return;
        setReads(next === 'reading');
        storage.save(READS_KEY, String(next === 'reading'));
      },
      read({ id, text }) {
        hush();
        const { sentences } = sentencesOf(text);
        speaker.say(sentences.length > 0 ? sentences : ['This reply is only code.'], { ...whose, source: id });
      },
    };
  }, [speaking, hears, speaks, speaker, workspace, sessionId, mode, storage]);
}

export function ReadAloud({ reply }: { reply: ReplyItem }): VNode | null {
  const speech = useContext(Speech);
  if (!speech?.speaks) return null;
  return speech.source === reply.id ? (
    <Button look="quiet" icon="mute" label="Stop Reading" onClick={speech.hush} />
  ) : (
    <Button look="quiet" icon="unmute" label="Read Aloud" onClick={() => speech.read(reply)} />
  );
}
