import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { CairnError } from '../../../../../protocol/errors.ts';
import { NOT_TEXT, savedText } from '../../../../../protocol/saved-text.ts';
import { readImport } from '../../read-import.ts';

const MAX_BYTES = 1024 * 1024;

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
  const source = savedText(bytes);
  if (source === undefined) throw new CairnError('workflow_invalid', `${file} is ${NOT_TEXT}.`);
  return { source, path: file === '-' ? undefined : resolve(file) };
}
