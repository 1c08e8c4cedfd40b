import type { Client } from '../../../protocol/client.ts';
import { problem, type Check } from './check.ts';

/** It makes nothing, so it costs nothing. Some servers answer to names that they do not list, so those only warn. */
export async function checkMedia(client: Client, workspace: string): Promise<Check[]> {
  const name = 'media';
  const checks: Check[] = [];
  for (const { route, target } of (await client.call('media/routes', { workspace })).items) {
    if (target === undefined) continue;
    const { items } = await client.call('media/targets', { workspace, route });
    const remedy = `"cairn media targets ${route}" shows what there is.`;
    checks.push(
      items.some((it) => it.target === target)
        ? { name, status: 'ok', detail: `${route}: ${target}` }
        : problem(name, 'warning', `${route}: Nothing lists ${target}.`, remedy),
    );
  }
  return checks;
}
