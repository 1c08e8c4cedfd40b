// Samples from the microphone: the shell's recorder where there is one, since a webview may not open it, else the browser's.
import { CairnError, messageOf } from '../../../protocol/errors.ts';
import { bytesOf } from '../attachments/uploads.ts';
import type { Shell } from '../ports.ts';

/** Mono, from -1 to 1. */
export type Hear = (samples: Float32Array, rate: number) => void;

/** Resolves once the signal is aborted or the source has ended. The microphone is closed by then. */
export async function listen(shell: Shell, hear: Hear, signal: AbortSignal): Promise<void> {
  if (!signal.aborted)
    await (shell.lacks?.has('shell/record') ? inBrowser(hear, signal) : inShell(shell, hear, signal));
}

async function inShell(shell: Shell, hear: Hear, signal: AbortSignal): Promise<void> {
  const recordingId = crypto.randomUUID();
  const stop = (): void => void shell.call('shell/stopRecording', { recordingId });
  const stopHearing = shell.on('shell/recorded', (piece) => {
    if (piece.recordingId !== recordingId) return;
    const samples = Float32Array.from(new Int16Array(bytesOf(piece.data).buffer), (sample) => sample / 0x8000);
    hear(samples, piece.rate);
  });
  signal.addEventListener('abort', stop);
  try {
    await shell.call('shell/record', { recordingId });
  } finally {
    signal.removeEventListener('abort', stop);
    stopHearing();
  }
}

async function inBrowser(hear: Hear, signal: AbortSignal): Promise<void> {
  if (!isSecureContext)
    throw new CairnError('forbidden', 'A browser gives the microphone only to a page on HTTPS or on localhost.');
  const stream = await navigator.mediaDevices
    .getUserMedia({ audio: { channelCount: 1, echoCancellation: true, noiseSuppression: true } })
    .catch((error: unknown) => Promise.reject(explain(error)));
  let context: AudioContext | undefined;
  try {
    if (signal.aborted) return;
    context = new AudioContext();
    const { sampleRate } = context;
    /* oxlint-disable no-deprecated -- A worklet is a script of its own, which the page's policy would have to allow. */
    const tap = context.createScriptProcessor(4096, 1, 1);
    tap.addEventListener('audioprocess', (event) => hear(event.inputBuffer.getChannelData(0), sampleRate));
    /* oxlint-enable no-deprecated */
    // It is run only on the way to a destination, and passes on silence.
    context.createMediaStreamSource(stream).connect(tap).connect(context.destination);
    void context.resume();
    await new Promise((resolve) => {
      signal.addEventListener('abort', resolve);
      stream.getTracks()[0]?.addEventListener('ended', resolve);
    });
  } finally {
    for (const track of stream.getTracks()) track.stop();
    void context?.close();
  }
}

function explain(error: unknown): CairnError {
  const name = error instanceof Error ? error.name : '';
  if (name === 'NotAllowedError')
    return new CairnError('forbidden', "The microphone is blocked. Allow it in the browser's settings for this site.");
  if (name === 'NotFoundError') return new CairnError('not_found', 'The browser finds no microphone. Connect one.');
  return new CairnError('internal', `The microphone could not be opened. ${messageOf(error)}`);
}
