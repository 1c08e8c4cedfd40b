import { methodRoute } from '../method-route.ts';
import type { Route } from '../route.ts';

const ALL = '/v1/automations';
const ONE = `${ALL}/:automationId`;
/** A task may have 500,000 characters. */
const maxBytes = 4 * 1024 * 1024;

export const automationRoutes: Route[] = [
  methodRoute('GET', ALL, 'automation/list'),
  methodRoute('POST', ALL, 'automation/create', {
    status: 201,
    maxBytes,
    respond: (made) => Response.json(made, { status: 201, headers: { Location: `${ALL}/${made.id}` } }),
  }),
  methodRoute('POST', `${ALL}/preview`, 'automation/preview'),
  methodRoute('GET', `${ALL}/sources`, 'automation/sources'),
  methodRoute('GET', `${ALL}/watch`, 'automation/watch'),
  methodRoute('POST', `${ALL}/keep-keys`, 'automation/keepKeys', {
    summary: 'Saves the provider keys and mail passwords that `cairn serve` was run with, for unattended runs.',
  }),
  methodRoute('POST', `${ALL}/occurrences/:occurrenceId/discuss`, 'automation/discuss', { status: 201 }),
  methodRoute('GET', ONE, 'automation/get'),
  methodRoute('PATCH', ONE, 'automation/edit', { maxBytes }),
  methodRoute('GET', `${ONE}/occurrences`, 'automation/occurrences'),
  methodRoute('POST', `${ONE}/pause`, 'automation/pause'),
  methodRoute('POST', `${ONE}/resume`, 'automation/resume'),
  methodRoute('POST', `${ONE}/run`, 'automation/run', { status: 202 }),
  methodRoute('POST', `${ONE}/stop`, 'automation/stop'),
  methodRoute('POST', `${ONE}/archive`, 'automation/archive'),
];
