// The process in which a plugin's code runs, for one question. Import it only dynamically: the bundle then keeps it in a
// file of its own, which Node can run. The question is a line on stdin, and the answer a file, so the plugin may print.
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { pathToFileURL } from 'node:url';
import type { ToolCall } from '../../../../protocol/methods/tools.ts';
import { OwnTool, reasonOf } from '../../sdk/tools.ts';

/** With no call, it asks what the tools are. */
export interface Question {
  entry: string;
  call?: ToolCall;
}

/** For a call that was told to stop, to tidy up. */
const GRACE_MS = 1000;

export const childUrl = import.meta.url;
export const CHILD_FLAG = '--run-plugin';

async function answer({ entry, call }: Question, signal: AbortSignal): Promise<object> {
  const { default: exported } = await import(pathToFileURL(entry).href);
  // TypeScript's CommonJS has the default export one level down.
  const definitions: unknown = exported?.default ?? exported;
  if (!Array.isArray(definitions)) throw new Error('Its default export must be a list of tools.');
  const tools = definitions.map((definition) => new OwnTool(definition));
  if (!call) return { tools: tools.map(({ lent }) => lent) };
  const tool = tools.find(({ lent }) => lent.name === call.name);
  if (!tool) throw new Error(`The plugin no longer has the tool ${call.name}. Install it again.`);
  const { text, files } = await tool.run(call, signal, (message) => process.stdout.write(`${message}\n`));
  return { text, files };
}

async function main(answerPath: string): Promise<void> {
  delete process.env.ELECTRON_RUN_AS_NODE;
  const stopping = new AbortController();
  const stop = (): void => {
    setTimeout(() => process.exit(1), GRACE_MS);
    stopping.abort();
  };
  process.on('SIGTERM', stop);
  // Stdin closes when the host dies.
  const [line] = await once(createInterface(process.stdin).on('close', stop), 'line');
  const result = await answer(JSON.parse(line), stopping.signal).catch((error: unknown) => ({
    problem: reasonOf(error),
  }));
  writeFileSync(answerPath, JSON.stringify(result));
  process.exit(0);
}

const [flag, answerPath] = process.argv.slice(2);
if (flag === CHILD_FLAG && answerPath) void main(answerPath);
