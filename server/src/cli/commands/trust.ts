import { CairnError } from '../../../../protocol/errors.ts';
import type { ProjectStatus } from '../../../../protocol/methods/projects.ts';
import { OUTCOME_STATUS } from '../../../../protocol/outcomes.ts';
import { examples, type AddCommand, type Context } from '../context.ts';
import type { Output } from '../output.ts';
import { confirm } from '../questions.ts';

interface Flags {
  hash?: string;
  revoke?: boolean;
  json?: boolean;
}

export const addTrust: AddCommand = (program, context) => {
  program
    .command('trust')
    .description("show the settings of this project's config and agents that need your consent, and ask for it")
    .option('--hash <hash>', 'consent without a terminal, to the settings that were shown with this hash')
    .option('--revoke', 'take consent back')
    .option('--json', 'print the settings and whether they are trusted, and ask nothing')
    .addHelpText('after', examples('cairn trust', 'cairn trust --revoke'))
    .action(async ({ hash, revoke, json }: Flags) => {
      const { client, stdout } = context;
      const workspace = context.workspace();
      if (revoke && hash !== undefined) throw new CairnError('invalid_params', 'Give --hash or --revoke, not both.');
      let status = await client.call(revoke ? 'project/distrust' : 'project/status', { workspace });
      const asks = hash === undefined && !revoke && !json && !status.trusted && status.settings.length > 0;
      const consent = asks ? await askConsent(context, status) : hash;
      if (consent !== undefined) status = await client.call('project/trust', { workspace, hash: consent });

      if (json) return stdout.json(status);
      if (status.settings.length === 0) return stdout.line('This project has no settings that need your consent.');
      if (!asks && !revoke) show(stdout, status);
      stdout.line(
        status.trusted ? 'Trusted, until these settings change.' : 'Not trusted: those settings are left out.',
      );
    });
};

function show(output: Output, { settings }: ProjectStatus): void {
  for (const { effect, yaml } of settings) {
    output.line(`This would ${effect}:`, 'bold');
    for (const line of yaml.trimEnd().split('\n')) output.line(`  ${line}`, 'cyan');
  }
}

/** Gives the hash that the user consents to. */
async function askConsent(context: Context, status: ProjectStatus): Promise<string | undefined> {
  const answer = await confirm(context, 'Trust these settings?', (output) => show(output, status));
  if (answer === 'no terminal') {
    show(context.stderr, status);
    context.stderr.line(`To consent:\n  cairn trust --hash ${status.hash}`);
    context.setStatus(OUTCOME_STATUS.approval_required);
  }
  return answer === true ? status.hash : undefined;
}
