// The shell of protocol/shell.ts in a browser. It lives in the same page as the chat UI.
import { CairnError } from '../../../protocol/errors.ts';
import type { ShellMethodName, ShellNotifications, ShellParams, ShellResult } from '../../../protocol/shell.ts';
import type { Shell } from '../ports.ts';

/** These need an editor, or its secret storage. A browser records and downloads by itself. */
const LACKS = [
  'shell/download',
  'shell/findSymbols',
  'shell/focusChanged',
  'shell/insertCode',
  'shell/manageTrust',
  'shell/openConfig',
  'shell/openFile',
  'shell/problems',
  'shell/record',
  'shell/resolveUris',
  'shell/review',
  'shell/startTour',
  'shell/stopRecording',
  'shell/storeKey',
] as const;

/** So a new method of the shell must be either answered or declared lacking. */
export type Actions = { [M in Exclude<ShellMethodName, (typeof LACKS)[number]>]: (params: ShellParams<M>) => unknown };

export class BrowserShell implements Shell {
  readonly lacks = new Set<ShellMethodName>(LACKS);
  readonly #listeners = new Set<{ name: string; listener: (params: unknown) => void }>();
  /** The dashboard keeps them current. */
  actions: Partial<Record<ShellMethodName, (params: never) => unknown>> = {};

  call<M extends ShellMethodName>(method: M, params: ShellParams<M>): Promise<ShellResult<M>>;
  async call(method: ShellMethodName, params: object): Promise<unknown> {
    const act = this.actions[method];
    if (!act) throw new CairnError('unknown_method', 'That needs an editor. The dashboard cannot do it.');
    return (await Reflect.apply(act, undefined, [params])) ?? {};
  }

  on<N extends keyof ShellNotifications>(name: N, listener: (params: ShellNotifications[N]) => void): () => void;
  on(name: string, listener: (params: unknown) => void): () => void {
    const entry = { name, listener };
    this.#listeners.add(entry);
    return () => this.#listeners.delete(entry);
  }

  notify<N extends keyof ShellNotifications>(name: N, params: ShellNotifications[N]): void {
    for (const { listener } of [...this.#listeners].filter((it) => it.name === name)) listener(params);
  }
}
