import type { Shelf } from './shelves.ts';

export function pluginShelves(_home: string, _kind: 'skills' | 'commands' | 'agents' | 'workflows'): Shelf[] {
  return [];
}
