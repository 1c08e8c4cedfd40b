// The route table.
import { openAiRoutes } from '../openai/routes.ts';
import { automationRoutes } from './routes/automations.ts';
import { dashboardRoutes } from './routes/dashboard.ts';
import { extensionRoutes } from './routes/extensions.ts';
import { fileRoutes } from './routes/files.ts';
import { inboxRoutes } from './routes/inbox.ts';
import { infoRoutes } from './routes/info.ts';
import { mcpRoutes } from './routes/mcp.ts';
import { mediaRoutes } from './routes/media.ts';
import { withOpenApi } from './routes/openapi.ts';
import { rpcRoutes } from './routes/rpc.ts';
import { sessionRoutes } from './routes/sessions.ts';
import { sharedRoutes } from './routes/shared.ts';
import { signInRoutes } from './routes/sign-in.ts';
import { toolRoutes } from './routes/tools.ts';
import { webhookRoute } from './routes/webhook.ts';
import { workflowRoutes } from './routes/workflows.ts';
import type { Route } from './route.ts';

/** Each server has its own, since some routes keep state. */
export function createRoutes(): Route[] {
  return withOpenApi([
    ...infoRoutes,
    ...rpcRoutes,
    ...sharedRoutes,
    ...sessionRoutes,
    ...toolRoutes,
    ...fileRoutes,
    ...mediaRoutes,
    ...workflowRoutes,
    ...automationRoutes,
    webhookRoute,
    ...inboxRoutes,
    ...extensionRoutes,
    ...openAiRoutes(),
    ...mcpRoutes(),
    ...signInRoutes,
    ...dashboardRoutes,
  ]);
}
