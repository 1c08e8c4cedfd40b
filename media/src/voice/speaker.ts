// Says sentences in order. Web Audio loads no address, so the page's policy has no part in it.
import type { Client } from '../../../protocol/client.ts';
import { CairnError, fromWire } from '../../../protocol/errors.ts';
import { bytesOf } from '../attachments/uploads.ts';
import type { Whose } from './routes.ts';

/** A context that may play has started by then. */
const START_MS = 500;

export interface Speaking {
  /** What is being read, such as a reply's id. Absent in silence. */
  source?: string;
  /** The browser plays nothing until the user clicks in the page. */
  isBlocked?: boolean;
  error?: CairnError;
}

interface Line extends Whose {
  source: string;
  text: string;
  voice?: string;
  audio?: Promise<AudioBuffer>;
}

export class Speaker {
  readonly #client: Client;
  readonly #onChange: (speaking: Speaking) => void;
  /** The first is being said. Stopping replaces the list, by which the loop knows. */
  #lines: Line[] = [];
  #fetching = new AbortController();
  #context: AudioContext | undefined;
  #playing: AudioBufferSourceNode | undefined;

  constructor(client: Client, onChange: (speaking: Speaking) => void) {
    this.#client = client;
    this.#onChange = onChange;
  }

  get isBusy(): boolean {
    return this.#lines.length > 0;
  }

  /** Call it during a click, after which a browser lets the page play. */
  unlock(): AudioContext {
    this.#context ??= new AudioContext();
    void this.#context.resume();
    return this.#context;
  }

  say(sentences: string[], about: Omit<Line, 'text' | 'audio'>): void {
    if (sentences.length === 0) return;
    const wasBusy = this.isBusy;
    this.#lines.push(...sentences.map((text) => ({ ...about, text })));
    if (!wasBusy) void this.#drain(this.#lines);
    else if (this.#playing) this.#fetchNext();
  }

  stop(error?: CairnError): void {
    this.#lines = [];
    this.#fetching.abort();
    this.#fetching = new AbortController();
    this.#playing?.stop();
    this.#playing = undefined;
    this.#onChange({ error });
  }

  close(): void {
    this.stop();
    void this.#context?.close();
    this.#context = undefined;
  }

  async #drain(lines: Line[]): Promise<void> {
    const isCurrent = (): boolean => lines === this.#lines;
    const context = this.unlock();
    try {
      for (let line; isCurrent() && (line = lines[0]); lines.shift()) {
        const { source } = line;
        this.#onChange({ source });
        const buffer = await this.#fetch(line);
        const late = setTimeout(() => isCurrent() && this.#onChange({ source, isBlocked: true }), START_MS);
        await context.resume().finally(() => clearTimeout(late));
        if (!isCurrent()) return;
        this.#onChange({ source });
        const node = (this.#playing = new AudioBufferSourceNode(context, { buffer }));
        node.connect(context.destination);
        node.start();
        this.#fetchNext();
        await new Promise((resolve) => node.addEventListener('ended', resolve));
      }
      if (isCurrent()) this.stop();
    } catch (error) {
      if (isCurrent()) this.stop(fromWire(error));
    }
  }

  /** Only one ahead, so that a stop wastes little. Its failure is told in its turn. */
  #fetchNext(): void {
    const [, next] = this.#lines;
    if (next) this.#fetch(next).catch(() => {});
  }

  /** MP3, since VS Code has no decoder for AAC. */
  #fetch(line: Line): Promise<AudioBuffer> {
    const { workspace, sessionId, text, voice } = line;
    const context = this.unlock();
    return (line.audio ??= this.#client
      .call('media/speak', { workspace, sessionId, text, voice, format: 'mp3' }, this.#fetching.signal)
      .then(({ data, mediaType }) =>
        context.decodeAudioData(bytesOf(data).buffer).catch((cause: unknown) => {
          const message = `The speech came as ${mediaType}, which cannot be played here. Have its server give MP3 or WAV.`;
          throw new CairnError('model_failed', message, { cause });
        }),
      ));
  }
}
