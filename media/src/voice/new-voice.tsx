// The form that makes a voice, from a recording or from a description.
import type { VNode } from 'preact';
import { useRef, useState } from 'preact/hooks';
import { refuseLargeAudio } from '../../../protocol/audio-size.ts';
import { CairnError } from '../../../protocol/errors.ts';
import type { Result } from '../../../protocol/methods.ts';
import { base64Of, snapshot } from '../attachments/uploads.ts';
import { Button, takeFocus } from '../controls.tsx';
import { usePorts } from '../ports.ts';
import { Problem } from '../problem.tsx';
import { useAttempt } from '../state.ts';
import { fileSize } from '../text.ts';
import { RecorderBar } from './controls.tsx';
import { useRecorder } from './recorder.ts';
import { useSpeech } from './speech.tsx';

interface Props {
  offers: Result<'voice/list'>['offers'];
  onCreated: () => void;
  onClose: () => void;
}

export function NewVoice({ offers, onCreated, onClose }: Props): VNode {
  const { client } = usePorts();
  const { whose, hush } = useSpeech();
  const ways = offers.filter((it) => it === 'recording' || it === 'description');
  const [way, setWay] = useState(ways[0]);
  const [audio, setAudio] = useState<File>();
  const recorder = useRecorder(async (recorded) => setAudio(recorded));
  const chooser = useRef<HTMLInputElement>(null);
  const { busy, error, run } = useAttempt();

  async function choose(file: File): Promise<void> {
    refuseLargeAudio(file.name, file.size);
    setAudio(await snapshot(file));
  }

  async function create(form: FormData): Promise<void> {
    const [name = '', language, description, consent] = ['name', 'language', 'description', 'consent'].map((field) => {
      const value = form.get(field);
      return (typeof value === 'string' && value.trim()) || undefined;
    });
    if (way === 'recording' && !audio) throw new CairnError('invalid_params', 'Record the voice, or choose a file.');
    const recording = way === 'recording' && audio ? { name: audio.name, data: await base64Of(audio) } : undefined;
    await client.call('voice/create', { ...whose, name, language, description, consent, recording });
    onCreated();
    onClose();
  }

  return (
    <form
      class="voice-form new-voice"
      aria-label="New voice"
      onSubmit={(event) => {
        event.preventDefault();
        const form = new FormData(event.currentTarget);
        if (!busy) run(() => create(form));
      }}
    >
      <label>
        Name
        <input name="name" required maxLength={100} ref={takeFocus} />
      </label>
      {ways.length > 1 &&
        ways.map((each) => (
          <label class="tick">
            <input type="radio" name="way" checked={each === way} onChange={() => setWay(each)} />
            From a {each}
          </label>
        ))}
      {way === 'recording' ? (
        <>
          <p class="hint">Use your own voice, or one whose speaker has agreed. It is sent to the provider.</p>
          {!recorder.phase && (
            <div class="line">
              <Button
                icon="mic"
                onClick={() => {
                  hush();
                  recorder.start();
                }}
              >
                Record
              </Button>
              <Button onClick={() => chooser.current?.click()}>Choose a File</Button>
            </div>
          )}
          <input
            ref={chooser}
            type="file"
            accept="audio/*"
            onChange={({ currentTarget }) => {
              const file = currentTarget.files?.[0];
              if (file) run(() => choose(file));
              currentTarget.value = '';
            }}
          />
          {audio && <p class="clipped">{`${audio.name}, ${fileSize(audio.size)}`}</p>}
          <label>
            Consent id, if the provider wants one
            <input name="consent" maxLength={200} />
          </label>
        </>
      ) : (
        <label>
          Description
          <textarea name="description" required maxLength={2000} placeholder="A calm, low voice that speaks slowly" />
        </label>
      )}
      <RecorderBar recorder={recorder} using="Finishing…" />
      <label>
        Language, if it has one
        <input name="language" maxLength={35} placeholder="en, or pt-BR" />
      </label>
      <Problem error={error} />
      <div class="line">
        <Button look="primary" disabled={busy || recorder.phase !== undefined}>
          Create
        </Button>
        <Button onClick={onClose}>Cancel</Button>
      </div>
    </form>
  );
}
