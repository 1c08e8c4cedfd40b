// Putting a file that a tool made into the workspace, as a change of the session's that a rewind takes back.
import { lstatSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { CairnError } from '../../../../protocol/errors.ts';
import { fileNameOf } from '../../../../protocol/media-files.ts';
import type { Params, Result } from '../../../../protocol/methods.ts';
import { sourceOf } from '../../api/attach.ts';
import { checkFolder } from '../../api/folders.ts';
import type { Request } from '../../api/handler.ts';
import type { EventBody } from '../../ledger/event-types.ts';
import { writeBytes } from '../../workspace/disk.ts';
import { attempt } from '../../workspace/fs-errors.ts';
import { isProtected } from '../../workspace/protected.ts';
import { findFile } from './files.ts';
import type { Surroundings } from './job.ts';

export async function saveFile(
  { parts, runner }: Surroundings,
  { commandId, attachmentId, path: given, ...params }: Params<'media/save'>,
  request: Request,
): Promise<Result<'media/save'>> {
  const { ledger, checkpoints, feed } = parts;
  const { id: sessionId, workspace: root } = ledger.sessions.getOwn(params.sessionId);
  const file = findFile(ledger, sessionId, attachmentId);
  const { workspace } = sourceOf(parts, checkFolder(root), request);
  const isFolder =
    given === undefined ||
    /[/\\]$/.test(given) ||
    attempt(`read ${given}`, () => statSync(workspace.locate(given).path, { throwIfNoEntry: false })?.isDirectory());
  const place = workspace.locate(isFolder ? join(given ?? '.', fileNameOf(file)) : given);
  if (!place.inside || isProtected(place, workspace, parts.home))
    throw new CairnError(
      'invalid_params',
      `${place.label} is outside the workspace, or in .git or .cairn. Choose another path.`,
    );

  function save(): Result<'media/save'> {
    const isTaken = attempt(`read ${place.label}`, () => lstatSync(place.path, { throwIfNoEntry: false }));
    if (isTaken || !writeBytes(place, undefined, ledger.blobs.bytes(file.id), () => {}))
      throw new CairnError('invalid_params', `${place.label} exists already. Choose another path.`);
    const lastRun = ledger.events.runAt(ledger.sessions.get(sessionId).head) ?? file.runId;
    const effects = [{ path: place.label, before: null, after: { blob: file.id, mode: 'file' as const } }];
    const body: EventBody = { type: 'effects', effects, uncovered: [] };
    const journal = runner.active(sessionId)?.journal;
    if (journal) journal.append(body);
    else {
      ledger.events.append(sessionId, lastRun, body);
      ledger.db.afterCommit(() => feed.stateChanged(sessionId));
    }
    return { path: place.label, uri: pathToFileURL(place.path).href };
  }
  return checkpoints.rewinds.take(sessionId, () =>
    checkpoints.writing([place.path], () => ledger.commands.once('media/save', commandId, save)),
  );
}
