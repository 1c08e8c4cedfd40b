// The image that a call works on: a file, or one that was attached or made earlier in the session.
import { existsSync } from 'node:fs';
import type { ToolContext } from '../../agent/tool.ts';
import type { StoredFile } from '../../ledger/event-types.ts';
import type { Ledger } from '../../ledger/ledger.ts';
import { readBytes, statFile } from '../../workspace/disk.ts';
import { mediaTypeOf } from '../../workspace/media.ts';
import { isWithin } from '../../workspace/paths.ts';
import { WorkspaceError, type Place } from '../../workspace/workspace.ts';
import type { Clip } from './job.ts';

const MAX_MEGABYTES = 20;

export interface InputImage {
  /** Of a file that may be read only once policy has allowed that. */
  guarded?: Place;
  /** Refuses now what `read` would refuse later. It tells of the file, so it is not for a guarded one. */
  check(): void;
  read(): Clip;
}

function inSession({ sessions, events }: Ledger, sessionId: string, name: string): StoredFile | undefined {
  for (const event of events.backwards(sessions.get(sessionId).head)) {
    const files = event.type === 'prompt' || event.type === 'result' ? event.files : undefined;
    const file = files?.find((it) => it.name === name && it.mediaType.startsWith('image/'));
    if (file) return file;
  }
  return undefined;
}

export function findImage(
  ledger: Ledger,
  name: string,
  { workspace, sessionId, outputFolder }: ToolContext,
): InputImage {
  const place = workspace.locate(name);
  const stored = place.inside && existsSync(place.path) ? undefined : inSession(ledger, sessionId, name);
  if (stored)
    return { check() {}, read: () => ({ mediaType: stored.mediaType, bytes: ledger.blobs.bytes(stored.blob) }) };

  function check(): void {
    const stats = statFile(place);
    if (!stats) throw new WorkspaceError(`There is no image ${place.label}. Give its path, or an attachment's name.`);
    if (stats.size > MAX_MEGABYTES * 2 ** 20)
      throw new WorkspaceError(`${place.label} is over ${MAX_MEGABYTES} MB, the limit for an image. Scale it down.`);
  }
  const isOpen = (place.inside || isWithin(outputFolder, place.path)) && !workspace.isSecret(place);
  return {
    guarded: isOpen ? undefined : place,
    check,
    read() {
      check();
      const bytes = readBytes(place) ?? Buffer.alloc(0);
      const mediaType = mediaTypeOf('', bytes);
      if (mediaType?.startsWith('image/')) return { mediaType, bytes };
      throw new WorkspaceError(`${place.label} is not a PNG, JPEG, GIF or WebP image. Convert it first.`);
    },
  };
}
