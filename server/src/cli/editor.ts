// Text that the user edits in their own editor.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { CairnError, fromWire } from '../../../protocol/errors.ts';
import type { Context } from './context.ts';
import { decode } from './read-import.ts';

/** What could not be saved stays in its file. `otherwise` is what to do without an editor. */
export async function inEditor<T>(
  { host }: Context,
  { name, content, otherwise }: { name: string; content: string; otherwise: string },
  save: (text: string) => Promise<T>,
): Promise<T> {
  const { VISUAL, EDITOR } = host.environment?.variables ?? {};
  const editor = VISUAL || EDITOR;
  if (!editor) throw new CairnError('invalid_params', `Set EDITOR, or ${otherwise}.`);
  const folder = mkdtempSync(join(tmpdir(), 'cairn-edit-'));
  const path = join(folder, `${name}.md`);
  writeFileSync(path, content && `${content.trimEnd()}\n`);
  try {
    // The setting may hold arguments, as `code --wait` does. The path is never part of the command line.
    const line = `${editor} ${process.platform === 'win32' ? '"%CAIRN_FILE%"' : '"$CAIRN_FILE"'}`;
    const env = { ...host.environment?.variables, CAIRN_FILE: path };
    const { status } = spawnSync(line, { shell: true, stdio: 'inherit', env });
    if (status !== 0) throw new CairnError('invalid_params', `${editor} failed, so nothing is changed.`);
    const saved = await save(decode(readFileSync(path), 'The file').trimEnd());
    rmSync(folder, { recursive: true, force: true });
    return saved;
  } catch (error) {
    const { code, message } = fromWire(error);
    throw new CairnError(code, `${message} Your text is in ${path}`);
  }
}
