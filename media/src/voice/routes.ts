import { useEffect, useState } from 'preact/hooks';
import type { Pins } from '../../../protocol/resources.ts';
import { useLoaded } from '../load.ts';
import { usePorts } from '../ports.ts';

/** Whose routes count. */
export interface Whose {
  workspace?: string;
  sessionId?: string;
}

export interface Routes {
  hears: boolean;
  speaks: boolean;
}

/** Config changes outside the UI, so this asks again whenever the user comes back to it. */
export function useRoutes({ workspace, sessionId }: Whose, pins: Pins['media']): Routes {
  const { client, shell } = usePorts();
  const [returns, setReturns] = useState(0);
  useEffect(() => {
    const again = (): void => setReturns((count) => count + 1);
    const stop = shell.on('shell/routesChanged', again);
    addEventListener('focus', again);
    return () => {
      stop();
      removeEventListener('focus', again);
    };
  }, [shell]);
  const { value } = useLoaded(
    async () => (workspace ? client.call('media/routes', { workspace, sessionId }) : undefined),
    [client, workspace, sessionId, pins?.transcription, pins?.speech, returns],
  );
  const set = new Set(value?.items.flatMap(({ route, target }) => (target ? route : [])));
  return { hears: set.has('transcription'), speaks: set.has('speech') };
}
