// One recording, as it grows: 16 kHz mono, which is what speech models take, and where the speech in it is.

const RATE = 16_000;
const FRAMES_A_SECOND = 50;
const FRAME = RATE / FRAMES_A_SECOND;
const frames = (seconds: number): number => Math.round(seconds * FRAMES_A_SECOND);

/** Speech is this much louder than the quietest recent moment, so a fan or a hum is none. */
const OVER_NOISE = 2.5;
const NOISE_FRAMES = frames(1.5);
const QUIETEST_SPEECH = 0.008;
/** A click or a knock is shorter. */
const LEAST_SPEECH_FRAMES = frames(0.2);
const PAUSE_FRAMES = frames(1.2);
const LEAD_FRAMES = frames(0.5);
/** Under this, the microphone is muted or the system withholds it. */
const DEAD = 0.001;

export class Take {
  #frames: Int16Array<ArrayBuffer>[] = [];
  #frame = new Int16Array(FRAME);
  #filled = 0;
  #sum = 0;
  #summed = 0;
  #phase = 0;
  #recent: number[] = [];
  #loudest = 0;
  #spoken = 0;
  #quiet = 0;

  get seconds(): number {
    return this.#frames.length / FRAMES_A_SECOND;
  }

  /** From 0 at -60 dB to 1. */
  get level(): number {
    return Math.max(0, 1 + Math.log10(Math.max(0, ...this.#recent.slice(-5))) / 3);
  }

  get isDead(): boolean {
    return this.#loudest < DEAD;
  }

  get hasSpeech(): boolean {
    return this.#spoken >= LEAST_SPEECH_FRAMES;
  }

  get isAtPause(): boolean {
    return this.hasSpeech && this.#quiet >= PAUSE_FRAMES;
  }

  /** Each new sample is the mean of those that it stands for. */
  add(samples: Float32Array, rate: number): void {
    for (const sample of samples) {
      this.#sum += sample;
      this.#summed++;
      this.#phase += RATE;
      if (this.#phase < rate) continue;
      for (; this.#phase >= rate; this.#phase -= rate) this.#push(this.#sum / this.#summed);
      this.#sum = this.#summed = 0;
    }
  }

  /** While nobody speaks, only the last moment is kept. */
  dropSilence(): void {
    if (this.#spoken === 0) this.#frames = this.#frames.slice(-LEAD_FRAMES);
  }

  toWav(): File {
    const size = this.#frames.length * FRAME * 2;
    const head = new DataView(new TextEncoder().encode(`RIFF....WAVEfmt ${'.'.repeat(20)}data....`).buffer);
    const [pcmInMono, bytesAndBits] = [0x1_0001, 0x10_0002];
    const fields = { 4: size + 36, 16: 16, 20: pcmInMono, 24: RATE, 28: RATE * 2, 32: bytesAndBits, 40: size };
    for (const [at, value] of Object.entries(fields)) head.setUint32(Number(at), value, true);
    return new File([head, ...this.#frames], 'recording.wav', { type: 'audio/wav' });
  }

  #push(sample: number): void {
    this.#frame[this.#filled++] = Math.max(-1, Math.min(1, sample)) * 0x7fff;
    if (this.#filled < FRAME) return;
    const loudness = Math.sqrt(this.#frame.reduce((sum, it) => sum + it * it, 0) / FRAME) / 0x7fff;
    this.#frames.push(this.#frame);
    this.#frame = new Int16Array(FRAME);
    this.#filled = 0;

    this.#recent = [...this.#recent.slice(1 - NOISE_FRAMES), loudness];
    this.#loudest = Math.max(this.#loudest, loudness);
    if (loudness > Math.max(QUIETEST_SPEECH, Math.min(...this.#recent) * OVER_NOISE)) {
      this.#spoken++;
      this.#quiet = 0;
    } else if (++this.#quiet >= PAUSE_FRAMES && !this.hasSpeech) this.#spoken = 0;
  }
}
