import { useLayoutEffect, useState } from 'preact/hooks';
import type { ShellNotifications } from '../../../protocol/shell.ts';
import { usePorts } from '../ports.ts';

/** With `focus`, its row takes the keyboard's focus too. */
type Place = ShellNotifications['shell/showItem'] & { focus?: boolean };
export type Sought = Place & { settle: () => void };
export type Seek = (place: Place) => void;

/** What a search found, or a step's card. It is kept until a transcript settles it, as its session may be loading. */
export function useSought(): [Sought | undefined, Seek] {
  const { shell } = usePorts();
  const [sought, setSought] = useState<Sought>();
  const seek: Seek = (place) => setSought({ ...place, settle: () => setSought(undefined) });
  useLayoutEffect(() => shell.on('shell/showItem', seek), [shell]);
  return [sought, seek];
}

/** Whoever draws the item calls `reach` with its row. With no row, the item is not in the conversation. */
export interface Goal {
  itemId: string;
  reach: (row?: Element | null) => void;
}
