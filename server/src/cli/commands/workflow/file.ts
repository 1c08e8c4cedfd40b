import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { CairnError } from '../../../../../protocol/errors.ts';
import { readImport } from '../../read-import.ts';

const MAX_BYTES = 1024 * 1024;
const ENCODING_BY_BOM: Record<string, string> = { fffe: 'utf-16le', feff: 'utf-16be' };

/** Anything else is the name of a workflow. */
export function isFile(given: string): boolean {
  return (
    given === '-' || /[\\/]|\.ya?ml$/i.test(given) || statSync(given, { throwIfNoEntry: false })?.isFile() === true
  );
}

/** With -, it is read from stdin. */
export async function readWorkflowFile(file: string): Promise<{ source: string; path?: string }> {
  const bytes = await readImport(file, (size) => {
    if (size > MAX_BYTES) throw new CairnError('too_large', `${file} is over the limit of 1 MB for a workflow.`);
  });
  let source = '\0';
  try {
    source = new TextDecoder(ENCODING_BY_BOM[bytes.toString('hex', 0, 2)], { fatal: true }).decode(bytes);
  } catch {}
  if (source.includes('\0')) throw new CairnError('workflow_invalid', `${file} is not UTF-8 text. Save it as UTF-8.`);
  return { source, path: file === '-' ? undefined : resolve(file) };
}
