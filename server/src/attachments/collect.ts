import { statSync } from 'node:fs';
import { findMentions, isMentioned } from '../../../protocol/mentions.ts';
import { MAX_ATTACHMENTS, type FileReference, type GivenFile, type Lines } from '../../../protocol/methods/runs.ts';
import { listFolder } from '../tools/files/list-files.ts';
import { decode, formatOf, refuseBinary } from '../workspace/encoding.ts';
import { NEWLINE, splitLines } from '../workspace/lines.ts';
import { asAudio, asMedia, decodeUpload, readAudio, readMedia } from '../workspace/media.ts';
import { WorkspaceError, type NewFile, type Place } from '../workspace/workspace.ts';
import { fileAt, findGiven, findMentioned, isOpenToAll, type Excerpt, type Source } from './find.ts';
import { showFindings } from './findings.ts';

const MAX_TEXT_CHARACTERS = 500_000;
/** In base64 and with the longest prompt, this still fits in one frame. */
const MAX_TOTAL_MEGABYTES = 30;
const ONLY_OPEN = '[The user has this file open in the editor. Its text is not included.]';

type Upload = Extract<GivenFile, { data: string }>;

const printable = (name: string): string => name.replaceAll(/\p{Cc}/gu, ' ');

async function asText(name: string, pieces: AsyncIterable<string> | Iterable<string>): Promise<NewFile> {
  let text = '';
  for await (const piece of pieces) {
    text += piece;
    if (text.length > MAX_TEXT_CHARACTERS) {
      throw new WorkspaceError(
        `${name} has over ${MAX_TEXT_CHARACTERS} characters, the limit for attached text. Send less, or name its file without an @, and the model can read it in pages.`,
      );
    }
  }
  return { name, mediaType: 'text/plain', bytes: Buffer.from(text) };
}

async function readLines(place: Place, { first, last }: Lines, { workspace }: Source): Promise<NewFile> {
  const { texts } = splitLines((await workspace.readText(place)) ?? '', NEWLINE);
  const count = texts.at(-1) === '' ? texts.length - 1 : texts.length;
  if (first > last || first > count) {
    throw new WorkspaceError(
      `${place.label} has no lines ${first}-${last}. Give a range from 1 to ${count}, the first line first.`,
    );
  }
  const end = Math.min(last, count);
  return asText(`${place.label}:${first === end ? first : `${first}-${end}`}`, [
    texts.slice(first - 1, end).join('\n'),
  ]);
}

/** The user did not ask for it, so it never stops a message, and gives away no secret. */
async function readActive({ path, lines }: FileReference, source: Source): Promise<NewFile | undefined> {
  try {
    const place = fileAt(path, source.workspace);
    if (!place || !isOpenToAll(place, source)) return undefined;
    return await (lines ? readLines(place, lines, source) : asText(place.label, [ONLY_OPEN]));
  } catch (error) {
    if (error instanceof WorkspaceError) return undefined;
    throw error;
  }
}

async function readExcerpt({ place, lines }: Excerpt, source: Source): Promise<NewFile> {
  const { workspace, signal } = source;
  if (statSync(place.path, { throwIfNoEntry: false })?.isDirectory())
    return asText(`${place.label}/`, [(await listFolder(place, undefined, source, signal)).text]);
  if (lines) return readLines(place, lines, source);
  const media = (await readMedia(place, signal)) ?? readAudio(place);
  if (media) return media;
  const pieces = workspace.streamText(place);
  if (!pieces) throw new WorkspaceError(`${place.label} has just been removed. Send the message without it.`);
  return asText(place.label, pieces);
}

async function readUpload(upload: Upload, { workspace, signal }: Source): Promise<NewFile> {
  const name = printable(upload.name);
  const bytes = decodeUpload(name, upload.data);
  const media = (await asMedia(name, bytes, signal)) ?? asAudio(name, bytes);
  if (media) return media;
  const format = formatOf(bytes, workspace.encoding);
  refuseBinary(name, bytes, bytes.length, format);
  return asText(name, [decode(name, bytes, format)]);
}

function readFindings(
  { name, findings }: Extract<GivenFile, { findings: unknown }>,
  { workspace, otherRoots }: Source,
): Promise<NewFile> {
  const lines = showFindings(findings, workspace.locate('.'), workspace, otherRoots);
  return asText(printable(name), [lines.join('\n') || 'None.']);
}

/** The files that go with a message: those given, and those that its text names as `@path`, and what `others` read. */
export async function collectAttachments(
  text: string,
  given: readonly GivenFile[],
  source: Source,
  others: (() => Promise<NewFile[]>)[] = [],
): Promise<NewFile[]> {
  const wanted = new Map<unknown, () => Promise<NewFile | NewFile[]>>();
  const want = (excerpt: Excerpt): unknown =>
    wanted.set(`${excerpt.place.path}\0${JSON.stringify(excerpt.lines)}`, () => readExcerpt(excerpt, source));
  for (const file of given) {
    if ('data' in file) wanted.set(file, () => readUpload(file, source));
    else if ('findings' in file) wanted.set(file, () => readFindings(file, source));
    else if (!file.active) want({ place: await findGiven(file.path, source), lines: file.lines });
  }
  const mentions = findMentions(text);
  (await findMentioned(mentions, source)).forEach(want);
  if (isMentioned('diff', mentions) && !fileAt('diff', source.workspace))
    wanted.set('diff', async () => asText('git diff', [await (await import('./git-diff.ts')).uncommittedDiff(source)]));
  for (const read of others) wanted.set(read, read);
  if (wanted.size > MAX_ATTACHMENTS) {
    throw new WorkspaceError(`That is ${wanted.size} files, and a message takes ${MAX_ATTACHMENTS}. Attach fewer.`);
  }

  const files: NewFile[] = [];
  let size = 0;
  for (const read of wanted.values()) {
    source.signal.throwIfAborted();
    const some = [await read()].flat();
    for (const { bytes } of some) size += bytes.length;
    if (size > MAX_TOTAL_MEGABYTES * 2 ** 20) {
      throw new WorkspaceError(`The attachments are over ${MAX_TOTAL_MEGABYTES} MB together. Attach fewer.`);
    }
    files.push(...some);
  }
  const active = given.find((file): file is FileReference => 'active' in file && file.active === true);
  const open = active && (await readActive(active, source));
  return open && !files.some(({ name }) => name === open.name) ? [...files, open] : files;
}
