import { ASSUMED_WINDOW } from '../../../../protocol/assumed-window.ts';
import type { ModelInfo } from '../../../../protocol/methods/models.ts';
import { examples, type AddCommand } from '../context.ts';

const HEADINGS = ['MODEL', 'WINDOW', '$/M IN', '$/M OUT', 'CAPABILITIES'];

export const addModels: AddCommand = (program, context) => {
  program
    .command('models')
    .description("list each provider's models, with window, price and capabilities")
    .option('--json', 'print an array')
    .addHelpText('after', examples('cairn models', 'cairn models --json'))
    .action(async ({ json }: { json?: boolean }) => {
      const { client, stdout, stderr } = context;
      const { items, problems } = await client.call('model/list', { workspace: context.workspace() });
      if (json)
        stdout.json(
          items.map((item) =>
            isAssumed(item) ? { ...item, contextWindow: ASSUMED_WINDOW, windowAssumed: true } : item,
          ),
        );
      else if (items.length > 0)
        table([HEADINGS, ...items.map(rowOf)]).forEach((line, index) =>
          stdout.line(line, index === 0 ? 'bold' : undefined),
        );

      if (items.some(isAssumed)) {
        stderr.line(
          `${json ? '' : '* '}An unknown window is taken as ${ASSUMED_WINDOW.toLocaleString('en')} tokens. To correct it, set the model's context_window in config.yaml.`,
          'dim',
        );
      }
      for (const { provider, message } of problems)
        stderr.line(`Could not list the models of ${provider}. ${message}`, 'yellow');
      if (items.length > 0) return;
      if (problems.length > 0) context.setStatus(1);
      else
        stderr.line(
          'No provider is set up. Set a key such as ANTHROPIC_API_KEY, set OLLAMA_HOST, or add one to config.yaml.',
        );
    });
};

function isAssumed({ contextWindow, scripted }: ModelInfo): boolean {
  return contextWindow === undefined && !scripted;
}

function rowOf(model: ModelInfo): string[] {
  const { id, contextWindow, price, capabilities } = model;
  const dollars = (amount: number | undefined): string =>
    amount?.toLocaleString('en', { minimumFractionDigits: 2, maximumFractionDigits: 3 }) ?? '-';
  const takes = Object.entries(capabilities ?? {}).flatMap(([name, has]) => (has ? name : []));
  const window = isAssumed(model)
    ? `*${ASSUMED_WINDOW.toLocaleString('en')}`
    : (contextWindow?.toLocaleString('en') ?? '-');
  return [id.replace(/\s/g, ' '), window, dollars(price?.input), dollars(price?.output), takes.join(', ') || '-'];
}

/** The numbers, which are the columns between the first and the last, align right. */
function table(rows: string[][]): string[] {
  const widths = HEADINGS.map((_, column) => rows.reduce((width, row) => Math.max(width, row[column]?.length ?? 0), 0));
  const pad = (cell: string, column: number): string => {
    if (column === HEADINGS.length - 1) return cell;
    return column === 0 ? cell.padEnd(widths[column] ?? 0) : cell.padStart(widths[column] ?? 0);
  };
  return rows.map((row) => row.map(pad).join('  '));
}
