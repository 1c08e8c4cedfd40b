import type { Route } from '../route.ts';

export const workflowRoutes: Route[] = [];
