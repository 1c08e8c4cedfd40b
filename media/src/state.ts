// What the shell and the host say, as hooks.
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { fromWire, type CairnError } from '../../protocol/errors.ts';
import { followSession } from '../../protocol/follow.ts';
import type { ShellContext } from '../../protocol/shell.ts';
import type { View } from '../../protocol/view.ts';
import { usePorts } from './ports.ts';

const RETRY_MS = 2000;
export const PAGE_ITEMS = 50;

export function useShellContext(): ShellContext | undefined {
  const { shell } = usePorts();
  const [context, setContext] = useState<ShellContext>();
  useLayoutEffect(() => {
    void shell.call('shell/context', {}).then(setContext);
    return shell.on('shell/contextChanged', setContext);
  }, [shell]);
  return context;
}

interface Followed {
  view?: View;
  error?: CairnError;
}

/** The transcript keeps `atEnd` current. While it is true, the view sheds its oldest items. */
export function useSession(sessionId: string | undefined): Followed & { atEnd: { current: boolean } } {
  const { client } = usePorts();
  const [followed, setFollowed] = useState<Followed & { sessionId?: string }>({});
  const atEnd = useRef(true);
  useLayoutEffect(() => {
    setFollowed({ sessionId });
    if (!sessionId) return undefined;
    const current = followSession(client, sessionId, {
      view: (view) => setFollowed({ sessionId, view }),
      error: (error) => setFollowed((last) => ({ ...last, error })),
      limit: PAGE_ITEMS,
      mayForget: () => atEnd.current,
    });
    return () => current.stop();
  }, [client, sessionId]);
  return {
    ...(followed.sessionId === sessionId && followed),
    atEnd,
  };
}

interface DefaultModel {
  known: boolean;
  model?: string;
  error?: CairnError;
}

/** Config changes outside the UI, so this asks again whenever the user comes back to it. */
export function useDefaultModel(context: ShellContext): DefaultModel {
  const { client } = usePorts();
  const [answer, setAnswer] = useState<DefaultModel>({ known: false });
  useEffect(() => {
    if (!context.trusted) return undefined;
    let stopped = false;
    let retry: number | undefined;
    async function load(): Promise<void> {
      const next: DefaultModel = await client.call('model/current', { workspace: context.workspace }).then(
        ({ model }) => ({ known: true, model }),
        (error: unknown) => ({ known: false, error: fromWire(error) }),
      );
      if (stopped) return;
      setAnswer(next);
      clearTimeout(retry);
      if (next.error) retry = setTimeout(ask, RETRY_MS);
    }
    const ask = (): void => void load();
    ask();
    addEventListener('focus', ask);
    return () => {
      stopped = true;
      clearTimeout(retry);
      removeEventListener('focus', ask);
    };
  }, [client, context]);
  return answer;
}

export interface Attempt {
  busy: boolean;
  error?: CairnError;
  run: (work: () => Promise<unknown>) => void;
}

/** Runs what a control asks for, and keeps its failure to show beside that control. */
export function useAttempt(): Attempt {
  const [state, setState] = useState<{ busy: boolean; error?: CairnError }>({ busy: false });
  return {
    ...state,
    run(work) {
      setState({ busy: true });
      work().then(
        () => setState({ busy: false }),
        (error: unknown) => setState({ busy: false, error: fromWire(error) }),
      );
    },
  };
}
