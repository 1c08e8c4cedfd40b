import type { ReplyItem } from '../../../protocol/items.ts';

/** A workflow's own words have "workflow" in place of a model, which is none to name or to try again. */
export function isByModel({ model }: ReplyItem): boolean {
  return model !== 'workflow';
}
