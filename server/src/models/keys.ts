import { exec } from 'node:child_process';
import { CairnError } from '../../../protocol/errors.ts';
import type { Environment } from '../../../protocol/methods/host.ts';
import type { Provider } from '../config/models.ts';
import { variable, type Address } from './providers.ts';

// Long enough to unlock a password manager.
const COMMAND_TIMEOUT_S = 60;

export interface Key {
  value: string | undefined;
  /** What to do when the provider refuses it. */
  remedy: string;
}

const SET_UP = 'or run "Cairn: Set Up Model" in the editor';

export async function findKey(
  name: string,
  provider: Provider,
  address: Address,
  environment: Environment,
  home: string,
): Promise<Key> {
  const { keyVariables, needsKey } = address;
  const source = keyVariables.find((each) => variable(environment, each)) ?? keyVariables[0];
  const command = provider.api_key_command;
  const value = command
    ? await runKeyCommand(`providers.${name}.api_key_command`, command, environment, home)
    : variable(environment, source);
  const remedy = command
    ? `Make providers.${name}.api_key_command print a valid key, and nothing else.`
    : source
      ? `Set ${source} to a valid key, ${SET_UP}.`
      : `Put the key in an environment variable and name it with providers.${name}.api_key_env in config.yaml, ${SET_UP}.`;
  if (!value && (needsKey || command)) {
    throw new CairnError('key_missing', `The provider "${name}" needs a key. ${remedy}`);
  }
  if (value && !/^[ -~]+$/.test(value)) {
    throw new CairnError(
      'key_missing',
      `The key for "${name}" has a line break or a character that no key has. ${remedy}`,
    );
  }
  return { value, remedy };
}

/** `setting` is where config has the command. */
export function runKeyCommand(
  setting: string,
  command: string,
  { variables }: Environment,
  cwd: string,
  signal?: AbortSignal,
): Promise<string> {
  return new Promise((resolve, reject) => {
    const options = { cwd, env: variables, timeout: COMMAND_TIMEOUT_S * 1000, windowsHide: true, signal };
    exec(command, options, (error, stdout) => {
      if (!error) return resolve(stdout.trim());
      // Neither the command nor its output is quoted: either may hold the key.
      const what = error.killed ? `did not finish in ${COMMAND_TIMEOUT_S} s` : `failed (${error.code ?? error.signal})`;
      return reject(new CairnError('key_missing', `${setting} ${what}. Try it in a terminal.`));
    }).stdin?.end();
  });
}
