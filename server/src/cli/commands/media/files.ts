import { CairnError } from '../../../../../protocol/errors.ts';
import { fileNameOf } from '../../../../../protocol/media-files.ts';
import type { MediaFile } from '../../../../../protocol/methods/media.ts';
import { examples, type AddCommand } from '../../context.ts';
import { findSession, SESSION_HELP } from '../../sessions.ts';
import { shorten } from '../../transcript.ts';
import { printRows, writerTo, type Flags } from './shared.ts';

const FILE_HELP = 'its name, or the start of its id; by default the latest';

function rowOf({ id, name, mediaType, size, width, height, seconds, target, tool, prompt = '' }: MediaFile): string[] {
  const extent = width ? `${width}x${height}` : seconds ? `${seconds} s` : '-';
  return [
    id.slice(0, 8),
    name,
    mediaType,
    `${size.toLocaleString('en')} bytes`,
    extent,
    target ?? tool,
    shorten(prompt),
  ];
}

export const addFiles: AddCommand = (media, context) => {
  const { client, stdout, stderr } = context;

  async function filesOf(session: string, runId?: string): Promise<MediaFile[]> {
    const { id: sessionId } = await findSession(context, session);
    return (await client.call('media/files', { sessionId, runId })).items;
  }

  async function find(session: string, wanted = ''): Promise<MediaFile> {
    const found = (await filesOf(session)).filter(({ id, name }) => name === wanted || id.startsWith(wanted));
    const [file, remedy] = [found.at(-1), `"cairn media files ${session}" lists them.`];
    if (!file) throw new CairnError('not_found', `The session made no file${wanted && ` "${wanted}"`}. ${remedy}`);
    if (wanted && found.some(({ id }) => id !== file.id))
      throw new CairnError('ambiguous', `"${wanted}" fits several files. Give an id: ${remedy}`);
    return file;
  }

  media
    .command('files')
    .description("list the pictures, sounds and videos that a session's tools made")
    .argument('<session>', SESSION_HELP)
    .option('--run <id>', "only this run's")
    .option('--json', 'print an array')
    .addHelpText('after', examples('cairn media files logo'))
    .action(async (session: string, { run, json }: Flags & { run?: string }) => {
      const files = await filesOf(session, run);
      if (json) return stdout.json(files);
      printRows(context, files.map(rowOf));
      if (files.length === 0) stderr.line('It has made none.');
    });

  media
    .command('get')
    .description('download one of those to this machine')
    .argument('<session>', SESSION_HELP)
    .argument('[file]', FILE_HELP)
    .option('-o, --out <file>', 'by default its own name, unless that is taken; - is stdout')
    .option('--json', 'print its path and metadata')
    .addHelpText('after', examples('cairn media get logo --out ~/logo.png'))
    .action(async (session: string, wanted: string | undefined, flags: Flags & { out?: string }) => {
      const file = await find(session, wanted);
      const path = flags.out ?? fileNameOf(file);
      const write = writerTo(path, flags, flags.out ? 'w' : 'wx');
      write(Buffer.from((await client.call('attachment/read', { attachmentId: file.id })).data, 'base64'));
      if (flags.json) stdout.json({ ...file, path });
      else if (path !== '-') stderr.line(`Saved ${path}.`);
    });

  media
    .command('save')
    .description("put one in the session's workspace, as a change that a rewind takes back")
    .argument('<session>', SESSION_HELP)
    .argument('[file]', FILE_HELP)
    .option('--to <path>', 'a new file or a folder, relative to the workspace')
    .option('--json', 'print its path')
    .addHelpText('after', examples('cairn media save logo --to assets/logo.png'))
    .action(async (session: string, wanted: string | undefined, { to, json }: Flags & { to?: string }) => {
      const { sessionId, id: attachmentId } = await find(session, wanted);
      const saved = await client.call('media/save', { sessionId, attachmentId, path: to });
      if (json) stdout.json(saved);
      else stdout.line(`Saved ${saved.path}.`);
    });
};
