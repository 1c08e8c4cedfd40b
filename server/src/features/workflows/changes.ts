// What a step's call did to files, from the ledger's own record of it.
import { isUtf8 } from 'node:buffer';
import type { StepEvidence } from '../../../../protocol/methods/workflows.ts';
import type { ActiveRun } from '../../agent/active-run.ts';
import { readSteps, stepsOf, type Step, type Version } from '../../checkpoints/steps.ts';
import type { Call } from '../../ledger/history.ts';
import { capText } from '../../text/cap.ts';
import { valuesIn } from '../../text/credentials.ts';
import { describeChange } from '../../workspace/diff.ts';

const MAX_DIFFS = 50;
const MAX_DIFF_CHARACTERS = 50_000;
const MAX_FILE_BYTES = 2 ** 20;

/** Each file's, the latest first. */
function stepsBy({ parts, sessionId }: ActiveRun, { intent, result }: Call): Step[][] {
  const { events } = parts.ledger;
  if (!intent) return [];
  if (intent.subagent) return [...readSteps(events, intent.subagent, 0).steps.values()];
  if (intent.change ?? intent.move) return result?.status === 'done' ? stepsOf(intent).map((step) => [step]) : [];
  return [...events.past(sessionId, intent.seq, ['effects'])]
    .flatMap((event) => (event.type === 'effects' && event.intent === intent.id ? stepsOf(event) : []))
    .map((step) => [step]);
}

export function changesOf(run: ActiveRun, call: Call): StepEvidence['changes'] {
  const files = stepsBy(run, call);
  if (files.length === 0) return [];
  const { workspace } = run.toolContext();

  /** Undefined for what a diff cannot show. */
  function textOf(version: Version): string | null | undefined {
    const bytes = version && run.parts.ledger.blobs.bytes(version.blob);
    return (
      bytes && (bytes.length <= MAX_FILE_BYTES && isUtf8(bytes) && !bytes.includes(0) ? bytes.toString() : undefined)
    );
  }

  function diffOf(path: string, from: Version, to: Version): string | undefined {
    if (workspace.isSecret(workspace.locate(path))) return undefined;
    const [before, after] = [textOf(from), textOf(to)];
    if (before === undefined || after === undefined) return undefined;
    return capText(describeChange(path, before, after).diff, MAX_DIFF_CHARACTERS);
  }

  return files.flatMap((steps, at) => {
    const [last, first] = [steps[0], steps.at(-1)];
    if (!last || !first || first.before?.blob === last.after?.blob) return [];
    const operation = first.before ? (last.after ? 'edit' : 'delete') : 'create';
    return {
      operation,
      path: last.path,
      diff: at < MAX_DIFFS ? diffOf(last.path, first.before, last.after) : undefined,
    };
  });
}

/** What such a call gives is not fit for evidence, whether or not it looks like a key. */
export function secretsReadBy(run: ActiveRun, { part, result }: Call): string[] | undefined {
  const { path }: { path?: unknown } = JSON.parse(part.arguments);
  if (result?.status !== 'done' || !['read_file', 'search'].includes(part.name) || typeof path !== 'string')
    return undefined;
  const { workspace } = run.toolContext();
  const whole = result.data?.['content'];
  return workspace.isSecret(workspace.locate(path))
    ? valuesIn(typeof whole === 'string' ? whole : result.text)
    : undefined;
}
