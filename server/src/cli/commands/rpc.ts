import { CairnError, fromWire } from '../../../../protocol/errors.ts';
import { examples, type AddCommand } from '../context.ts';
import { jsonObject } from '../parsers.ts';

const EXAMPLE = '{"limit": 5}';

export const addRpc: AddCommand = (program, { client, stdout }) => {
  program
    .command('rpc')
    .description("call one of the host's methods, and print its result as JSON")
    .argument('<method>', 'such as session/list')
    .argument('[json]', 'its params', (text) => jsonObject(text, EXAMPLE))
    .option('--json', 'print it on one line')
    .addHelpText('after', examples(`cairn rpc session/list '${EXAMPLE}'`))
    .action(async (method: string, params: object | undefined, { json }: { json?: boolean }) => {
      const result = await client.request(method, params ?? {}).catch((cause: unknown) => {
        const { code, message } = fromWire(cause);
        throw new CairnError(code, `${message} (${code})`, { cause });
      });
      stdout.json(result, json ? undefined : 2);
    });
};
