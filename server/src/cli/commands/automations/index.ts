import { examples, type AddCommand } from '../../context.ts';
import { addControlling } from './controlling.ts';
import { addDefining } from './defining.ts';
import { addKeys } from './keys.ts';
import { addListing } from './listing.ts';

export const addAutomations: AddCommand = (program, context) => {
  const automations = program
    .command('automations')
    .description('run a prompt or a workflow unattended, on a schedule or at an event')
    .addHelpText(
      'after',
      examples('cairn automations list', 'cairn automations create audit "Check for advisories" --daily 09:00'),
    );
  for (const add of [addListing, addDefining, addControlling, addKeys]) add(automations, context);
};
