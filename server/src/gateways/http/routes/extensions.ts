import { methodRoute } from '../method-route.ts';
import type { Route } from '../route.ts';

export const extensionRoutes: Route[] = [
  methodRoute('GET', '/v1/extensions', 'plugin/list'),
  methodRoute('GET', '/v1/extensions/kinds', 'plugin/kinds'),
  methodRoute('POST', '/v1/extensions/install', 'plugin/install', { omit: ['ticket'] }),
  methodRoute('POST', '/v1/extensions/upgrade', 'plugin/upgrade', { omit: ['ticket'] }),
  methodRoute('POST', '/v1/extensions/uninstall', 'plugin/uninstall', { omit: ['ticket'] }),
];
