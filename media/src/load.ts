import { useEffect, useState } from 'preact/hooks';
import { fromWire, type CairnError } from '../../protocol/errors.ts';

export interface Loaded<T> {
  value?: T;
  error?: CairnError;
}

/** Asks again when the inputs change. The last answer stays meanwhile, and a late one is dropped. */
export function useLoaded<T>(load: () => Promise<T>, inputs: unknown[]): Loaded<T> {
  const [loaded, setLoaded] = useState<Loaded<T>>({});
  useEffect(() => {
    let isCurrent = true;
    load().then(
      (value) => isCurrent && setLoaded({ value }),
      (error: unknown) => isCurrent && setLoaded((last) => ({ ...last, error: fromWire(error) })),
    );
    return () => void (isCurrent = false);
  }, inputs);
  return loaded;
}

/** A count that rises whenever the watcher reports a change. */
export function useChanges(watch: (changed: () => void, signal: AbortSignal) => Promise<void>): number {
  const [count, setCount] = useState(0);
  useEffect(() => {
    const over = new AbortController();
    void watch(() => setCount((last) => last + 1), over.signal);
    return () => over.abort();
  }, []);
  return count;
}

/** Calls `mark` when the inputs change or the user comes back, if the page is on a screen that the user is at. */
export function useWhenSeen(mark: () => Promise<unknown> | undefined, inputs: unknown[]): void {
  const [returns, setReturns] = useState(0);
  useEffect(() => {
    const over = new AbortController();
    for (const name of ['focus', 'visibilitychange'])
      addEventListener(name, () => setReturns((count) => count + 1), { signal: over.signal });
    return () => over.abort();
  }, []);
  useEffect(() => {
    // If this fails the connection is gone, and the next one brings the inputs again.
    if (!document.hidden && document.hasFocus()) mark()?.catch(() => {});
  }, [...inputs, returns]);
}
