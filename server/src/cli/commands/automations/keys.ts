// `cairn automations keep-keys`.
import { join } from 'node:path';
import { OUTCOME_STATUS } from '../../../../../protocol/outcomes.ts';
import { examples, type AddCommand, type Context } from '../../context.ts';
import { confirm } from '../../questions.ts';

interface Flags {
  yes?: boolean;
  forget?: boolean;
  json?: boolean;
}

async function consents(context: Context, notice: string): Promise<boolean> {
  const answer = await confirm(context, 'Keep them?', (output) => output.line(notice));
  if (answer === true) return true;
  if (answer === 'no terminal') context.stderr.line(`${notice}\nTo consent:\n  cairn automations keep-keys --yes`);
  else context.stderr.line('Nothing was stored.');
  context.setStatus(answer === 'no terminal' ? OUTCOME_STATUS.approval_required : OUTCOME_STATUS.failed);
  return false;
}

export const addKeys: AddCommand = (automations, context) => {
  automations
    .command('keep-keys')
    .description("store this shell's provider keys and mail passwords, for runs that no client is there for")
    .option('--yes', 'do not ask')
    .option('--forget', 'delete them')
    .option('--json', 'print the file and the names of the variables')
    .addHelpText('after', examples('cairn automations keep-keys', 'cairn automations keep-keys --forget'))
    .action(async ({ yes, forget, json }: Flags) => {
      const { client, stdout, host } = context;
      const file = join((await client.call('host/status', {})).home, 'unattended-keys.json');
      const notice = [
        `This stores the provider keys and mail passwords in ${host.remote ? "the host's" : "this shell's"} environment, unencrypted, in`,
        `  ${file}${host.remote ? ` on ${host.remote.url}` : ''}`,
        "Only your user can read that file. A provider's api_key_command in config does without it.",
      ];
      if (!yes && !forget && !(await consents(context, notice.join('\n')))) return;
      const { names } = await client.call('automation/keepKeys', { forget });
      if (json) stdout.json({ file, names });
      else if (forget) stdout.line(`No keys are kept now: ${file} is gone.`);
      else if (names.length === 0)
        stdout.line('No key that Cairn uses is set in the environment, so nothing was stored.');
      else stdout.line(`${file} holds ${names.join(', ')}. "cairn automations keep-keys --forget" deletes it.`);
    });
};
