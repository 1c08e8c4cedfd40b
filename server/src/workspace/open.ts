import { createReadStream, existsSync } from 'node:fs';
import type { Buffers, EditorBuffer } from './buffers.ts';
import { readBytes, refuseHuge, refuseReadOnly, statFile, writeBytes } from './disk.ts';
import { decode, decoderFor, encode, encodeExactly, formatOf, refuseBinary, undecodable } from './encoding.ts';
import type { Format } from './encoding.ts';
import { attempt, explain } from './fs-errors.ts';
import { moveEntry, readEntry, refuseMove } from './moving.ts';
import { locate, locateEntry, placeOf, realPath } from './paths.ts';
import { secretTest } from './secrets.ts';
import { FolderGone, WorkspaceError, type FileChange, type FileMove, type Place, type Workspace } from './workspace.ts';

const PIECE_BYTES = 256 * 1024;

interface TextFile {
  /** Undefined when the file is not on disk. */
  bytes: Buffer | undefined;
  format: Format;
  saved: string | null;
  /** The buffer that stands for the file, in reading and writing. */
  unsaved: EditorBuffer | undefined;
}

/** An editor gives a file one line ending throughout, which is no change of the user's. */
function differs({ text }: EditorBuffer, saved: string | null): boolean {
  return saved === null || (text !== saved && text.replace(/\r\n?/g, '\n') !== saved.replace(/\r\n?/g, '\n'));
}

function relinked({ label }: Place): WorkspaceError {
  return new WorkspaceError(`${label} now leads elsewhere, by a link. Nothing was changed. Read it again.`);
}

async function* readPieces({ path, label }: Place, size: number, encoding: string): AsyncGenerator<string> {
  let next: ReturnType<typeof decoderFor> | undefined;
  const pieces: AsyncIterable<Buffer> = createReadStream(path, { highWaterMark: PIECE_BYTES });
  try {
    for await (const bytes of pieces) {
      if (!next) {
        const format = formatOf(bytes, encoding);
        refuseBinary(label, bytes, size, format);
        next = decoderFor(label, format);
      }
      yield next(bytes);
    }
  } catch (error) {
    throw explain(error, `read ${label}`);
  }
  if (next) yield next();
}

export function openWorkspace(options: {
  root: string;
  encoding: string;
  secrets: readonly string[];
  /** The real path of Cairn's. */
  home: string;
  buffers: Buffers;
}): Workspace {
  const { encoding, secrets, home, buffers } = options;
  const root = attempt(`open ${options.root}`, () => realPath(options.root));

  /** A write makes the folders that it lacks, and would leave one file where a project was moved or unmounted. */
  function refuseGone({ inside }: Place): void {
    if (inside && !existsSync(root)) throw new FolderGone(root);
  }

  // The disk is decoded even under an open buffer: an editor shows U+FFFD for bytes that saving would then destroy.
  function load(place: Place): TextFile {
    const bytes = readBytes(place);
    if (!bytes) refuseGone(place);
    const format = formatOf(bytes ?? Buffer.alloc(0), encoding);
    if (bytes) refuseBinary(place.label, bytes, bytes.length, format);
    const saved = bytes ? decode(place.label, bytes, format) : null;
    const buffer = buffers.get(place.path);
    // An editor does not reload a dirty tab, so a write to the disk would never reach it.
    return { bytes, format, saved, unsaved: buffer && (buffer.isDirty || differs(buffer, saved)) ? buffer : undefined };
  }

  function loadIfText(place: Place): TextFile | undefined {
    try {
      return load(place);
    } catch (error) {
      if (error instanceof WorkspaceError) return undefined;
      throw error;
    }
  }

  async function loadExactly(place: Place): Promise<TextFile> {
    const file = load(place);
    const { bytes, format, saved } = file;
    // Valid Unicode has one spelling. Some older encodings have two for a character.
    if (!bytes || saved === null || format.encoding.startsWith('utf-')) return file;
    if (!bytes.equals(await encode(saved, format))) throw undecodable(place.label, format);
    return file;
  }

  async function bytesFor({ place, after }: FileChange, { format }: TextFile): Promise<Buffer> {
    refuseReadOnly(place);
    const bytes = await encodeExactly(place.label, after, format);
    refuseHuge(place, bytes.length);
    return bytes;
  }

  function inspect(from: Place, to: Place | undefined): { move: FileMove; isLink: boolean } | undefined {
    for (const place of to ? [from, to] : [from]) {
      refuseGone(place);
      const buffer = buffers.get(place.path);
      if (buffer && (buffer.isDirty || loadIfText(place)?.unsaved)) {
        throw new WorkspaceError(`${place.label} has unsaved text in the editor. Ask the user to save or discard it.`);
      }
    }
    const entry = readEntry(from);
    if (!entry) return undefined;
    const { bytes, isLink } = entry;
    const move = { from, to, bytes, text: (isLink ? undefined : loadIfText(from)?.saved) ?? undefined };
    refuseMove(move, isLink);
    return { move, isLink };
  }

  return {
    root,
    encoding,
    locate: (path) => locate(root, path),
    locateEntry: (path) => locateEntry(root, path),
    isSecret: secretTest(root, secrets, home),

    async readText(place) {
      const { unsaved, saved } = await loadExactly(place);
      return unsaved?.text ?? saved;
    },

    streamText(place) {
      const size = statFile(place)?.size ?? 0;
      const text = buffers.get(place.path) && loadIfText(place)?.unsaved?.text;
      if (text !== undefined) return [text];
      if (size > PIECE_BYTES) return readPieces(place, size, encoding);
      const { saved } = load(place);
      return saved === null ? null : [saved];
    },

    async check(change) {
      await bytesFor(change, load(change.place));
    },

    async write(change, journal) {
      const { place, before, after } = change;
      if (locate(root, place.path).path !== place.path) throw relinked(place);
      const file = await loadExactly(place);
      if ((file.unsaved?.text ?? file.saved) !== before) return 'stale';
      const bytes = await bytesFor(change, file);
      if (file.unsaved) return buffers.replace(place.path, file.unsaved.version, after);
      return writeBytes(place, file.bytes, bytes, journal) ? 'saved' : 'stale';
    },

    planMove: (from, to) => inspect(from, to)?.move,

    move({ from, to, bytes }) {
      for (const place of to ? [from, to] : [from]) {
        if (locateEntry(root, place.path).path !== place.path) throw relinked(place);
      }
      const found = inspect(from, to);
      if (!found?.move.bytes.equals(bytes)) {
        throw new WorkspaceError(`${from.label} has ${found ? 'changed' : 'gone'} meanwhile, so nothing was done.`);
      }
      moveEntry(found.move, found.isLink);
    },

    unsaved: () =>
      buffers
        .paths()
        .map((path) => placeOf(root, path))
        .filter((place) => {
          const file = loadIfText(place);
          return file?.unsaved && differs(file.unsaved, file.saved);
        }),
  };
}
