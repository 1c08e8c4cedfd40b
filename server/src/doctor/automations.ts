// Whether automations can fire. With none, and no service, there is nothing to say.
import type { Client } from '../../../protocol/client.ts';
import { messageOf } from '../../../protocol/errors.ts';
import type { SocketOptions } from '../daemon/connect.ts';
import { serviceStatus } from '../daemon/service/installing.ts';
import { problem, type Check } from './check.ts';

async function checkService(options: SocketOptions, isNeeded: boolean): Promise<Check[]> {
  const name = 'service';
  const status = await serviceStatus(options);
  if (status.problem) return [problem(name, 'warning', status.problem, 'See "cairn host service status".')];
  if (status.installed) return [{ name, status: 'ok', detail: `${status.manager} runs ${status.name}` }];
  const detail = 'After a restart, automations wait until a client starts the host.';
  return isNeeded ? [{ name, status: 'warning', detail, remedy: 'Run "cairn host service install".' }] : [];
}

/** `client` is absent when no host answers. */
export async function checkAutomations(client: Client | undefined, options: SocketOptions): Promise<Check[]> {
  const name = 'triggers';
  try {
    const { items = [] } = (await client?.call('automation/list', { limit: 500 })) ?? {};
    const active = items.filter(({ state }) => state === 'active');
    const sources = client && active.length > 0 ? (await client.call('automation/sources', {})).items : [];
    const checks = active.flatMap((it): Check[] => {
      const fault = it.problem ?? sources.find(({ kind }) => kind === it.trigger.kind)?.needs;
      return fault ? [problem(name, 'warning', `${it.name}: ${fault}`, `See "cairn automations show ${it.id}".`)] : [];
    });
    return options.remote ? checks : [...checks, ...(await checkService(options, active.length > 0))];
  } catch (error) {
    return [{ name, status: 'skipped', detail: messageOf(error) }];
  }
}
