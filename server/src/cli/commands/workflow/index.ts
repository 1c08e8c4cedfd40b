import { examples, type AddCommand } from '../../context.ts';
import { addRunning } from './running.ts';
import { addShowing } from './showing.ts';

export const addWorkflow: AddCommand = (program, context) => {
  const workflow = program
    .command('workflow')
    .description('run a fixed recipe of steps, see its evidence, and replay it from a step')
    .addHelpText('after', examples('cairn workflow list', 'cairn workflow run release-notes --param since=v1.2.0'));
  for (const add of [addRunning, addShowing]) add(workflow, context);
};
