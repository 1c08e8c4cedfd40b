// What is loaded once there is an automation, or a client asks about them.
import * as z from 'zod';
import type { automationMethods } from '../../../../protocol/methods/automations.ts';
import type { Audience } from '../../agent/feature.ts';
import { defineTool, type Tool } from '../../agent/tool.ts';
import type { Handlers } from '../../api/handler.ts';
import { controllingHandlers } from './controlling.ts';
import { definingHandlers } from './defining.ts';
import { describeAutomation } from './describing.ts';
import { readingHandlers } from './reading.ts';
import { Scheduler } from './scheduler.ts';
import type { Shared } from './shared.ts';
import { Store } from './store.ts';
import type { Surroundings } from './surroundings.ts';
import { webhookHandlers } from './webhooks.ts';

export interface Loaded {
  handlers: Handlers<keyof typeof automationMethods>;
  tools(audience: Audience): Tool[];
  stop(): Promise<void>;
}

export function loadAutomations(surroundings: Surroundings): Loaded {
  const { ledger } = surroundings.parts;
  const store = new Store(ledger.db);
  const scheduler = new Scheduler(surroundings, store);
  const shared: Shared = {
    surroundings,
    store,
    scheduler,
    describe: (record) =>
      describeAutomation(
        ledger,
        store,
        record,
        record.state === 'archived' ? undefined : scheduler.problemOf(record.id),
      ),
  };
  const occurrenceOf = (runId = ''): string | undefined => ledger.runs.find(runId)?.settings.occurrence?.occurrenceId;

  const notify = defineTool({
    id: 'local:automation/notify',
    kind: 'chore',
    own: true,
    description: 'Have the user notified when this run ends. Without this call, they are not.',
    input: z.strictObject({
      message: z.string().trim().min(1).max(1000).describe('What needs their attention, in a sentence or two'),
    }),
    prepare: ({ message }) => ({
      kind: 'chore',
      async run({ runId }) {
        store.updateOccurrence(occurrenceOf(runId) ?? '', { attention: message });
        return { text: 'The user will be told.' };
      },
    }),
  });

  // What is unseen is part of an automation's state.
  ledger.inbox.onChange(() => store.changes.note(''));
  scheduler.start();
  return {
    handlers: {
      ...readingHandlers(shared),
      ...definingHandlers(shared),
      ...controllingHandlers(shared),
      ...webhookHandlers(shared),
    },
    tools: ({ runId }) => (occurrenceOf(runId) ? [notify] : []),
    stop: () => scheduler.stop(),
  };
}
