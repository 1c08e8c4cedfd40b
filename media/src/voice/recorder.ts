// A recording that the user starts and ends by hand.
import { useEffect, useRef, useState } from 'preact/hooks';
import { fromWire, type CairnError } from '../../../protocol/errors.ts';
import { usePorts } from '../ports.ts';
import { record, requireSound, type Progress } from './recording.ts';

interface State {
  /** `using` lasts while what was recorded is put to use. */
  phase?: 'recording' | 'using';
  /** Absent until the microphone gives sound. */
  progress?: Progress;
  error?: CairnError;
  /** After a use that failed. Nobody should have to say it all again. */
  retry?: () => void;
}

export interface Recorder extends State {
  start: () => void;
  finish: () => void;
  cancel: () => void;
}

export function useRecorder(use: (audio: File, cancelled: AbortSignal) => Promise<void>): Recorder {
  const { shell } = usePorts();
  const [state, setState] = useState<State>({});
  const current = useRef<{ finish: AbortController; cancel: AbortController } | undefined>(undefined);
  useEffect(() => () => current.current?.cancel.abort(), []);
  useEffect(() => shell.on('shell/voice', ({ action }) => action === 'stop' && discard()), [shell]);

  function discard(): void {
    current.current?.cancel.abort();
    setState({});
  }

  async function run(kept?: File): Promise<void> {
    current.current?.cancel.abort();
    const { finish, cancel } = (current.current = { finish: new AbortController(), cancel: new AbortController() });
    function show(next: State): void {
      if (!cancel.signal.aborted) setState(next);
    }
    let audio = kept;
    try {
      if (!audio) {
        show({ phase: 'recording' });
        const signal = AbortSignal.any([finish.signal, cancel.signal]);
        const take = await record(shell, { signal, onProgress: (progress) => show({ phase: 'recording', progress }) });
        if (cancel.signal.aborted || (finish.signal.aborted && take.seconds === 0)) return show({});
        audio = requireSound(take);
      }
      show({ phase: 'using' });
      await use(audio, cancel.signal);
      show({});
    } catch (error) {
      show({ error: fromWire(error), retry: audio && (() => void run(audio)) });
    }
  }

  return {
    ...state,
    start: () => void run(),
    finish: () => current.current?.finish.abort(),
    cancel: discard,
  };
}
