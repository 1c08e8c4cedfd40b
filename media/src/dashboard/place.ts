// Where the user is. The address's fragment holds it, so that reloading, bookmarks and Back work.
import { useLayoutEffect, useState } from 'preact/hooks';
import type { AutomationsRoute } from '../../../protocol/shell.ts';

export interface Place extends AutomationsRoute {
  session?: string;
  /** For a new session, as a file: URI. */
  project?: string;
  /** In place of the chat. */
  page?: string;
}

function readPlace(): Place {
  const { session, project, page, automation, occurrence, form } = Object.fromEntries(
    new URLSearchParams(location.hash.slice(1)),
  );
  return { session, project, page, automation, occurrence, form: form === 'new' || form === 'edit' ? form : undefined };
}

export function hrefOf(place: Place): string {
  return `#${new URLSearchParams(Object.entries(place).filter(([, value]) => value)).toString()}`;
}

export function go(place: Place, how: 'pushState' | 'replaceState' = 'pushState'): void {
  history[how](null, '', hrefOf(place));
  dispatchEvent(new Event('hashchange'));
}

export function usePlace(): Place {
  const [place, setPlace] = useState(readPlace);
  useLayoutEffect(() => {
    const update = (): void => setPlace(readPlace());
    addEventListener('hashchange', update);
    return () => removeEventListener('hashchange', update);
  }, []);
  return place;
}
