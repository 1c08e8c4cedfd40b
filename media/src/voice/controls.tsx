// The composer's part of voice: its buttons, and the line that says what is going on.
import type { ComponentChildren, VNode } from 'preact';
import { useLayoutEffect } from 'preact/hooks';
import { CairnError } from '../../../protocol/errors.ts';
import { MAX_RECORDING_SECONDS } from '../../../protocol/recording.ts';
import { Button, Icon } from '../controls.tsx';
import { focusComposer, insertWords } from '../input/input.tsx';
import { MenuPicker, type Choice } from '../menu-picker.tsx';
import { usePorts } from '../ports.ts';
import { Message } from '../problem.tsx';
import { clock } from '../text.ts';
import { useHandsFree, type Conversation, type HandsFree } from './hands-free.ts';
import { useRecorder, type Recorder } from './recorder.ts';
import { transcribe, type Progress } from './recording.ts';
import { useSpeech, type VoiceMode } from './speech.tsx';

const CHOICES: Choice<VoiceMode | 'voices'>[] = [
  { value: 'quiet', name: 'Quiet', meaning: 'A reply is read only when you ask' },
  { value: 'reading', name: 'Read Replies Aloud', meaning: 'Each as it comes, without its code' },
  { value: 'handsFree', name: 'Hands-Free', meaning: 'Listens, sends at a pause, and says the answer' },
  { value: 'voices', name: 'Voices…', meaning: 'Hear them, and pick one' },
];
const MODE_ICONS: Record<VoiceMode, string> = { quiet: 'mute', reading: 'unmute', handsFree: 'broadcast' };
const PHASES: Record<NonNullable<HandsFree['phase']>, [icon: string, words: string]> = {
  listening: ['mic-filled', 'Listening'],
  transcribing: ['loading', 'Transcribing…'],
  working: ['broadcast', 'Listens after this run'],
  speaking: ['unmute', 'Speaking'],
  waiting: ['shield', 'Answer the card by hand'],
};

export interface Voice {
  dictation: Recorder;
  handsFree: HandsFree;
  dictate: () => void;
  choose: (mode: VoiceMode) => void;
}

export function useVoice(conversation: Conversation, isCovered: boolean): Voice {
  const ports = usePorts();
  const speech = useSpeech();
  const handsFree = useHandsFree(conversation);
  const dictation = useRecorder(async (audio, cancelled) => {
    const words = await transcribe(ports, speech.whose, audio, cancelled);
    if (!words) throw new CairnError('invalid_params', 'No words were heard. Speak closer to the microphone.');
    if (!cancelled.aborted) insertWords(words);
  });

  function dictate(): void {
    if (dictation.phase) return dictation.finish();
    speech.hush();
    speech.endHandsFree();
    dictation.start();
  }

  function choose(mode: VoiceMode): void {
    if (mode === 'handsFree') dictation.cancel();
    speech.setMode(mode);
  }

  function stop(): void {
    dictation.cancel();
    speech.endHandsFree();
    speech.hush();
  }

  // The microphone is not left open behind a page that hides its meter.
  useLayoutEffect(() => {
    if (!isCovered) return;
    dictation.finish();
    speech.endHandsFree();
  }, [isCovered]);

  // Its words would land in another session's draft. A new chat has no session to leave.
  const { workspace, sessionId } = speech.whose;
  useLayoutEffect(() => (sessionId === undefined ? undefined : dictation.cancel), [sessionId]);
  useLayoutEffect(() => dictation.cancel, [workspace]);

  // At each render, as both act on the state of that moment.
  useLayoutEffect(() => {
    const reply = conversation.items.findLast((item) => item.kind === 'reply' && item.text.trim() !== '');
    const actions = {
      dictate,
      stop,
      readLast: () => reply?.kind === 'reply' && speech.read(reply),
      toggleReading: () => choose(speech.mode === 'reading' ? 'quiet' : 'reading'),
      toggleHandsFree: () => (handsFree.phase ? stop() : choose('handsFree')),
    };
    return ports.shell.on('shell/voice', ({ action }) => void actions[action]());
  });
  useLayoutEffect(() => {
    if (!dictation.phase && !handsFree.phase && !speech.source) return undefined;
    function press(event: KeyboardEvent): void {
      if (event.key === 'Escape' && !event.defaultPrevented) stop();
    }
    document.addEventListener('keydown', press);
    return () => document.removeEventListener('keydown', press);
  });

  return { dictation, handsFree, dictate, choose };
}

export function VoiceButtons({ voice, onVoices }: { voice: Voice; onVoices: () => void }): VNode {
  const { hears, speaks, mode } = useSpeech();
  const { phase } = voice.dictation;
  return (
    <span class="voice-buttons" data-recording={phase === 'recording'}>
      {speaks && (
        <MenuPicker
          label="Voice"
          face=""
          icon={MODE_ICONS[mode]}
          choices={CHOICES.filter(({ value }) => hears || value !== 'handsFree')}
          current={mode}
          onPick={(value) => {
            if (value === 'voices') return onVoices();
            voice.choose(value);
            focusComposer();
          }}
        />
      )}
      {hears && mode !== 'handsFree' && (
        <Button
          look="quiet"
          icon={phase === 'recording' ? 'mic-filled' : 'mic'}
          label={phase === 'recording' ? 'Finish Dictating' : 'Dictate'}
          disabled={phase === 'using'}
          onClick={() => {
            voice.dictate();
            focusComposer();
          }}
        />
      )}
    </span>
  );
}

export function VoiceBar({ voice: { dictation, handsFree } }: { voice: Voice }): VNode {
  const { source, hush, endHandsFree } = useSpeech();
  const skip = source && <Button look="quiet" icon="mute" label="Stop Speaking" onClick={hush} />;
  const [icon, words] = PHASES[handsFree.phase ?? 'speaking'];
  const isStarting = handsFree.phase === 'listening' && !handsFree.progress;
  return (
    <>
      <SpeechTrouble />
      <Failure error={handsFree.error} onDismiss={handsFree.dismiss} />
      <RecorderBar recorder={dictation} using="Transcribing…" />
      {handsFree.phase ? (
        <Bar label="Hands-free" icon={icon} words={isStarting ? 'Opening the microphone…' : words}>
          <Level progress={handsFree.progress} />
          {skip}
          <Button
            look="quiet"
            icon="close"
            label="End Hands-Free"
            onClick={() => {
              endHandsFree();
              hush();
            }}
          />
        </Bar>
      ) : (
        source && (
          <Bar label="Reading aloud" icon={icon} words={words}>
            <span class="gap" />
            {skip}
          </Bar>
        )
      )}
    </>
  );
}

export function SpeechTrouble(): VNode {
  const { isBlocked, error, speaker } = useSpeech();
  return (
    <>
      <Failure error={error} onDismiss={() => speaker.stop()} />
      {isBlocked && (
        <div class="line" role="alert">
          <span class="clipped">Sound needs a click first.</span>
          <Button onClick={() => speaker.unlock()}>Play</Button>
        </div>
      )}
    </>
  );
}

export function RecorderBar({ recorder, using }: { recorder: Recorder; using: string }): VNode {
  const { phase, progress, error, retry, finish, cancel } = recorder;
  if (!phase) return <Failure error={error} onRetry={retry} onDismiss={cancel} />;
  const isRecording = phase === 'recording';
  const words = !isRecording ? using : progress ? 'Listening' : 'Opening the microphone…';
  return (
    <Bar label="Recording" icon={progress ? 'mic-filled' : 'loading'} words={words}>
      <Level progress={progress} />
      {progress && (
        <span class="hint time">
          {clock(progress.seconds)}/{clock(MAX_RECORDING_SECONDS)}
        </span>
      )}
      {isRecording && <Button look="quiet" icon="check" label="Finish Recording" onClick={finish} />}
      <Button look="quiet" icon="close" label="Cancel Recording" onClick={cancel} />
    </Bar>
  );
}

function Bar(props: { label: string; icon: string; words: string; children: ComponentChildren }): VNode {
  return (
    <div class="line voice-bar" role="group" aria-label={props.label}>
      <Icon name={props.icon} />
      <span class="clipped" aria-live="polite">
        {props.words}
      </span>
      {props.children}
    </div>
  );
}

function Level({ progress }: { progress: Progress | undefined }): VNode {
  return progress ? <meter aria-label="Microphone level" value={progress.level} /> : <span class="gap" />;
}

function Failure(props: { error?: CairnError; onRetry?: () => void; onDismiss: () => void }): VNode | null {
  const { error, onRetry, onDismiss } = props;
  if (!error) return null;
  return (
    <Message level="error" code={error.code} role="alert">
      {error.message}
      <br />
      {onRetry && <Button onClick={onRetry}>Try Again</Button>}
      <Button onClick={onDismiss}>Dismiss</Button>
    </Message>
  );
}
