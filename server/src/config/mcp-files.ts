// The files in which a project names MCP servers for other programs. They are not ours, so a mistake only warns.
import { join } from 'node:path';
import { findNodeAtLocation, getNodeValue, parseTree, printParseErrorCode, type ParseError } from 'jsonc-parser';
import * as z from 'zod';
import { MAX_SERVERS } from '../../../protocol/methods/mcp.ts';
import { explainIssue } from './explain.ts';
import { McpServer, serverNameOf } from './mcp.ts';
import { hideKeys } from './secrets.ts';
import { orProblem, readShelved, stampOf } from './shelves.ts';

/** Of two servers with one name, the later file's counts. */
const FILES = ['.vscode/mcp.json', '.mcp.json'];
const LISTS = ['servers', 'mcpServers'];

const Fields = z.record(z.string(), z.unknown());
const Option = z.union([z.string(), z.object({ value: z.string() }).transform(({ value }) => value)]);
const Input = z.looseObject({ id: z.string(), options: z.array(Option).optional() });

export interface ServerFiles {
  servers: Record<string, McpServer>;
  /** The last file that has any. */
  path?: string;
  warnings: string[];
}

/** Empty when the project has no such file. */
export function stampOfServerFiles(root: string): string {
  return FILES.flatMap((file) => stampOf(join(root, file)) ?? []).join();
}

export function readServerFiles(root: string): ServerFiles {
  const found: ServerFiles = { servers: {}, warnings: [] };
  for (const path of FILES.map((file) => join(root, file)).filter(stampOf)) {
    const read = orProblem(() => ({ text: readShelved(path, { folder: root, within: root }, root, []) }));
    if ('problem' in read) found.warnings.push(read.problem);
    else addServers(found, path, read.text);
  }
  return found;
}

function addServers(found: ServerFiles, path: string, text: string): void {
  const warn = (offset: number | undefined, message: string): void =>
    void found.warnings.push(`${path}:${text.slice(0, offset ?? 0).split('\n').length}: ${hideKeys(message)}`);
  const errors: ParseError[] = [];
  let tree, file;
  try {
    tree = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
    file = tree && Fields.safeParse(getNodeValue(tree)).data;
  } catch {
    return warn(0, 'this is nested too deeply, so its servers are left out.');
  }
  if (errors[0]) {
    const reason = printParseErrorCode(errors[0].error).replaceAll(/\B[A-Z]/g, ' $&');
    return warn(errors[0].offset, `this is not valid JSON (${reason.toLowerCase()}), so its servers are left out.`);
  }
  if (!tree) return;
  const lists = LISTS.filter((list) => Fields.safeParse(file?.[list]).success);
  if (lists.length === 0 && (!file || Object.keys(file).some((key) => key !== 'inputs' && key !== '$schema')))
    return warn(0, 'no server was found. Put them in an object under "mcpServers" or "servers".');

  const inputs = [file?.inputs].flat().flatMap((input) => Input.safeParse(input).data ?? []);
  for (const list of lists) {
    for (const [at, [name, given]] of Object.entries(Fields.parse(file?.[list])).entries()) {
      const offset = findNodeAtLocation(tree, [list, name])?.offset;
      if (Math.max(at, Object.keys(found.servers).length) === MAX_SERVERS)
        return warn(offset, `there are over ${MAX_SERVERS} servers. The rest are left out.`);
      const { data, error } = McpServer.safeParse(translate(given, inputs), { reportInput: true });
      for (const issue of error?.issues.slice(0, 1) ?? []) {
        const { message } = explainIssue({ ...issue, path: [name, ...issue.path] }, McpServer);
        warn(offset, `${message} That server is left out.`);
      }
      if (!data) continue;
      found.servers = { ...found.servers, [serverNameOf(name)]: data };
      found.path = path;
    }
  }
}

/** Keys that mean nothing here are dropped. So are other programs' approvals: only Cairn's policy approves. */
function translate(given: unknown, inputs: z.infer<typeof Input>[]): unknown {
  const { data: it } = Fields.safeParse(given);
  if (!it) return given;
  const { data: oauth } = Fields.safeParse(it.oauth);
  const named = new Set(JSON.stringify(it).match(/\$\{input:[^${}]*\}/g));
  const used = inputs.filter(({ id }) => named.has(`\${input:${id}}`));
  const server = {
    command: it.command,
    args: it.args,
    env: it.env,
    env_file: it.envFile,
    cwd: it.cwd,
    url: it.url ?? it.serverUrl ?? it.httpUrl,
    headers: it.headers,
    type: it.type === 'sse' ? it.type : undefined,
    oauth: oauth && { client_id: oauth.clientId, client_secret: oauth.clientSecret, callback_port: oauth.callbackPort },
    inputs: used.length > 0 ? used : undefined,
    disabled: it.disabled === true || it.enabled === false || undefined,
  };
  return JSON.parse(JSON.stringify(server, (_, value: unknown) => value ?? undefined));
}
