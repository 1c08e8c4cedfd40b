// The values that the user gave for a server's ${input:ID}. One given for a program or a URL is never handed to another.
import { fingerprint } from '../../text/fingerprint.ts';
import type { Identity } from './launch.ts';
import type { Vault } from './vault.ts';

export class Inputs {
  readonly #vault: Vault;
  readonly #key: string;
  /** A fingerprint of all that decides where an input goes. */
  readonly #recipient: string;

  constructor(vault: Vault, { root, name, isLent, definition }: Identity) {
    const { wait_s: _wait, timeout_s: _timeout, per_session: _own, disabled: _off, inputs = [], ...rest } = definition;
    const defaults = inputs.flatMap((input) => (input.default === undefined ? [] : [input.id, input.default]));
    this.#vault = vault;
    this.#key = JSON.stringify([root, name, isLent]);
    this.#recipient = fingerprint(JSON.stringify([rest, defaults]));
  }

  read(): Record<string, string> {
    const { inputs = {}, inputsFor } = this.#vault.read(this.#key);
    return inputsFor === this.#recipient ? inputs : {};
  }

  keep(inputs: Record<string, string>): void {
    this.#vault.update(this.#key, { inputs: { ...this.read(), ...inputs }, inputsFor: this.#recipient });
  }

  forget(): void {
    this.#vault.remove(this.#key);
  }
}
