import type { Environment } from '../../../protocol/methods/host.ts';

/** Those of these variables that an environment has a value for. */
export function keysIn({ keys, variables }: Environment, names: readonly string[]): Record<string, string> {
  return Object.fromEntries(
    names.flatMap((name) =>
      [keys?.[name], variables[name]]
        .filter(Boolean)
        .slice(0, 1)
        .map((value = '') => [name, value]),
    ),
  );
}
