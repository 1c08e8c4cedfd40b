// What a server has printed and what became of it, kept without the secrets that it was given.
import { messageOf } from '../../../../protocol/errors.ts';
import { hideKeys } from '../../config/secrets.ts';
import { headOf, tailOf } from '../../text/cap.ts';

const MAX_CHARACTERS = 64_000;
const MAX_REASON_CHARACTERS = 600;

export class ServerLog {
  readonly #secrets = new Set<string>();
  #text = '';

  get text(): string {
    return this.#withoutSecrets(this.#text);
  }

  hide(secret: string): void {
    this.#secrets.add(secret);
  }

  write(text: string): void {
    this.#text = tailOf(this.#text + text, MAX_CHARACTERS);
  }

  note(text: string): void {
    this.write(`${/(^|\n)$/.test(this.#text.slice(-1)) ? '' : '\n'}[${new Date().toISOString()}] ${text}\n`);
  }

  /** One sentence, fit for the ledger and for a model. */
  reasonOf(error: unknown): string {
    const line = hideKeys(this.#withoutSecrets(messageOf(error))).replaceAll(/\s+/g, ' ');
    return `${headOf(line, MAX_REASON_CHARACTERS).replace(/[.\s]+$/, '')}.`;
  }

  #withoutSecrets(text: string): string {
    return [...this.#secrets].reduce((safe, secret) => safe.replaceAll(secret, '[hidden]'), text);
  }
}
