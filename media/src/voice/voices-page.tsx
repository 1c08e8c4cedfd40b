// The speech route's voices: hearing them, picking one, and managing the user's own.
import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { Result } from '../../../protocol/methods.ts';
import type { Voice } from '../../../protocol/methods/media.ts';
import type { Pins } from '../../../protocol/resources.ts';
import { Button, takeFocus } from '../controls.tsx';
import { useLoaded } from '../load.ts';
import { usePorts } from '../ports.ts';
import { Message, Problem } from '../problem.tsx';
import { useAttempt } from '../state.ts';
import { Subpage } from '../subpage.tsx';
import { SpeechTrouble } from './controls.tsx';
import { NewVoice } from './new-voice.tsx';
import { useSpeech } from './speech.tsx';

type Offers = Result<'voice/list'>['offers'];

const names = new Intl.DisplayNames('en', { type: 'language' });

function languageName(code: string): string {
  try {
    return names.of(code.replace('_', '-')) ?? code;
  } catch {
    // A provider's own word for it.
    return code;
  }
}

export function VoicesPage({ pins, onLeave }: { pins: Pins['media']; onLeave: () => void }): VNode {
  const { client } = usePorts();
  const { whose, hush } = useSpeech();
  const { workspace, sessionId } = whose;
  const [changes, setChanges] = useState(0);
  const changed = (): void => setChanges((count) => count + 1);
  const list = useLoaded(() => client.call('voice/list', whose), [workspace, sessionId, changes]);
  const [picks, setPicks] = useState(0);
  const chosen = useLoaded(() => client.call('media/routes', whose), [workspace, sessionId, picks]).value?.voice;
  const [language, setLanguage] = useState('');
  const [sample, setSample] = useState('Hello. This is how I sound.');
  const [isForSession, setForSession] = useState(pins?.voice !== undefined);
  const [isCreating, setCreating] = useState(false);
  const picking = useAttempt();
  useEffect(() => hush, []);

  async function pin(voice: string | undefined): Promise<void> {
    if (!sessionId || voice === pins?.voice) return;
    await client.call('session/update', { sessionId, pins: { media: { voice: voice ?? null } } });
  }

  async function pick(voice: string): Promise<void> {
    const isPinned = isForSession && sessionId !== undefined;
    if (!isPinned) await client.call('config/set', { key: 'media.voice', value: voice });
    await pin(isPinned ? voice : undefined);
    setPicks((count) => count + 1);
  }

  /** Or all speech would fail, in a voice that is gone. */
  async function forget(voice: string): Promise<void> {
    if (pins?.voice === voice) await pin(undefined);
    const { value } = await client.call('config/get', { key: 'media.voice' });
    if (value === voice) await client.call('config/unset', { key: 'media.voice' });
    setPicks((count) => count + 1);
  }

  const { items = [], offers = [] } = list.value ?? {};
  const languages = [...new Set(items.flatMap((it) => it.languages.map(languageName)))].toSorted();
  const shown = items.filter(
    (it) => !language || it.languages.length === 0 || it.languages.map(languageName).includes(language),
  );
  const creates = offers.includes('recording') || offers.includes('description');
  const create = creates && !isCreating && (
    <Button look="link" onClick={() => setCreating(true)}>
      New Voice
    </Button>
  );
  return (
    <Subpage title="Voices" action={create} onLeave={onLeave}>
      {isCreating && <NewVoice offers={offers} onCreated={changed} onClose={() => setCreating(false)} />}
      <div class="voice-form">
        {languages.length > 1 && (
          <label>
            Language
            <select value={language} onChange={({ currentTarget }) => setLanguage(currentTarget.value)}>
              <option value="">All</option>
              {languages.map((name) => (
                <option value={name}>{name}</option>
              ))}
            </select>
          </label>
        )}
        <label>
          Sample
          <input maxLength={300} value={sample} onInput={({ currentTarget }) => setSample(currentTarget.value)} />
        </label>
        {sessionId && (
          <label class="tick">
            <input type="checkbox" checked={isForSession} onChange={() => setForSession(!isForSession)} />
            Pick for this session only
          </label>
        )}
      </div>
      <Problem error={list.error ?? picking.error} />
      <SpeechTrouble />
      {!list.value && !list.error && <p class="hint">Asking the provider…</p>}
      {list.value && items.length === 0 && (
        <Message level="info">This route lists no voices. Name one as media.voice in config.</Message>
      )}
      <div role="radiogroup" aria-label="Voice">
        {shown.map((voice) => (
          <VoiceRow
            key={voice.id}
            {...{ voice, offers, sample }}
            isChosen={voice.id === chosen}
            onPick={() => picking.run(() => pick(voice.id))}
            onDeleted={() => picking.run(() => forget(voice.id))}
            onChanged={changed}
          />
        ))}
      </div>
    </Subpage>
  );
}

interface RowProps {
  voice: Voice;
  offers: Offers;
  sample: string;
  isChosen: boolean;
  onPick: () => void;
  onDeleted: () => void;
  onChanged: () => void;
}

function VoiceRow({ voice, offers, sample, isChosen, onPick, onDeleted, onChanged }: RowProps): VNode {
  const { client } = usePorts();
  const { whose, speaker, source, hush } = useSpeech();
  const { id: voiceId, name, languages, description, custom } = voice;
  const [doing, setDoing] = useState<'rename' | 'delete'>();
  const [newName, setNewName] = useState(name);
  const { busy, error, run } = useAttempt();
  const isPlaying = source === `voice ${voiceId}`;
  const about = [...languages.map(languageName), description].filter(Boolean).join(' · ');

  function play(): void {
    hush();
    if (!isPlaying) speaker.say([sample.trim() || name], { ...whose, voice: voiceId, source: `voice ${voiceId}` });
  }

  async function submit(): Promise<void> {
    if (doing === 'rename') await client.call('voice/rename', { ...whose, voiceId, name: newName.trim() });
    else await client.call('voice/delete', { ...whose, voiceId }).then(onDeleted);
    setDoing(undefined);
    onChanged();
  }

  return (
    <div class="voice-row">
      <div class="line">
        <label class="tick">
          <input type="radio" name="voice" checked={isChosen} onChange={onPick} />
          <span class="clipped">{name}</span>
        </label>
        {custom && <span class="tag">Yours</span>}
        <span class="gap" />
        {custom && offers.includes('rename') && (
          <Button look="quiet" icon="edit" label={`Rename ${name}`} onClick={() => setDoing('rename')} />
        )}
        {custom && offers.includes('delete') && (
          <Button look="quiet" icon="trash" label={`Delete ${name}`} onClick={() => setDoing('delete')} />
        )}
        <Button
          look="quiet"
          icon={isPlaying ? 'stop-circle' : 'play'}
          label={`${isPlaying ? 'Stop' : 'Hear'} ${name}`}
          onClick={play}
        />
      </div>
      {about && <p class="hint">{about}</p>}
      {doing && (
        <form
          class="voice-form"
          onSubmit={(event) => {
            event.preventDefault();
            if (!busy) run(submit);
          }}
        >
          {doing === 'rename' ? (
            <input
              required
              ref={takeFocus}
              aria-label="New name"
              maxLength={100}
              value={newName}
              onInput={({ currentTarget }) => setNewName(currentTarget.value)}
            />
          ) : (
            <p role="alert">This deletes it at the provider, for good.</p>
          )}
          <div class="line">
            <Button look="primary" disabled={busy}>
              {doing === 'rename' ? 'Rename' : 'Delete'}
            </Button>
            <Button onClick={() => setDoing(undefined)}>Cancel</Button>
          </div>
        </form>
      )}
      <Problem error={error} />
    </div>
  );
}
