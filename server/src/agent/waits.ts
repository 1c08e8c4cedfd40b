// Asking the user, and taking the answer. A wait is a row in the ledger, so any client can answer it, at any time.
import { CairnError } from '../../../protocol/errors.ts';
import type { Answer } from '../../../protocol/methods/waits.ts';
import type { Wait } from '../../../protocol/resources.ts';
import { newId } from '../ledger/ids.ts';
import type { Grant } from '../ledger/sessions.ts';
import { toolItem } from '../view/items.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { ActiveRun } from './active-run.ts';
import { storeChange, summarize } from './changes.ts';
import { EXACTLY } from './prefixes.ts';
import { targetOf, type DecidedJob, type Job } from './jobs.ts';
import { summarizeMove } from './moves.ts';
import { noteWaiting } from './news.ts';
import type { ToolContext } from './tool.ts';
import { nameOf } from './toolbox.ts';

const MAX_NAMED_FILES = 5;

/** All at once, so that clients see the edits of one reply as one review. */
export async function openWaits(run: ActiveRun, { workspace }: ToolContext, jobs: DecidedJob[]): Promise<void> {
  if (jobs.length === 0) return;
  const { ledger, feed } = run.parts;
  const { subagent } = run.settings;
  const described = await Promise.all(jobs.map(async (job) => ({ job, details: await describe(job, workspace) })));
  const unsavedLabels = workspace.unsaved().map(({ label }) => label);
  ledger.db.transaction(() => {
    const opened = described.map(({ job, details }) => {
      const { action, decision } = job;
      const wait: Wait = {
        ...newWait(run),
        itemIds: [...job.calls.map(({ id }) => id), ...(subagent ? [subagent.itemId] : [])],
        subagent: subagent && { sessionId: run.sessionId, runId: run.id, task: subagent.task },
        tool: job.toolIds[0],
        rule: decision.rule,
        always: describeGrants(decision.grants),
        savable: decision.savable,
        ...details,
      };
      const change = action.kind === 'change' ? storeChange(ledger.blobs, action.change) : undefined;
      const unsaved = unsavedLabels.includes(change?.path ?? '');
      ledger.blobs.keep(run.sessionId, [change?.before, change?.after]);
      ledger.waits.open(wait, {
        target: targetOf(action),
        change,
        alias: action.kind === 'change' ? action.change.place.alias : undefined,
        unsaved,
        midCall: (action.kind === 'question' && action.resume && true) || undefined,
        grants: decision.grants,
      });
      return wait;
    });
    noteWaiting(run, opened);
  });
  feed.stateChanged(run.sessionId);
}

export function newWait(run: ActiveRun): Pick<Wait, 'id' | 'sessionId' | 'runId' | 'createdAt'> {
  const { id: runId, sessionId } = run.lead();
  return { id: newId('w'), sessionId, runId, createdAt: new Date().toISOString() };
}

async function describe(
  { action, calls: [call] }: Job,
  workspace: Workspace,
): Promise<Pick<Wait, 'kind' | 'title'> & Partial<Wait>> {
  switch (action.kind) {
    case 'read':
      return { kind: 'approval', title: `Read ${action.place.label}` };
    case 'change': {
      const { change, diff } = await summarize(action.change);
      return {
        kind: 'approval',
        title: `${change.operation === 'create' ? 'Create' : 'Edit'} ${change.path}`,
        change,
        diff,
      };
    }
    case 'move': {
      const { from, to, bytes, text } = action.move;
      const title = to ? `Move ${from.label} to ${to.label}` : `Delete ${from.label}`;
      const warning =
        !to && text === undefined ? `It is a link or a binary file, of ${bytes.length} bytes.` : undefined;
      return { kind: 'approval', title, warning, ...(await summarizeMove(action.move)) };
    }
    case 'fetch': {
      const warning = call?.redirects.length ? 'The page that was asked for redirects to this other host.' : undefined;
      return { kind: 'approval', title: `Fetch a page from ${action.url.host}`, url: action.url.href, warning };
    }
    case 'chore':
      return { kind: 'approval', title: call ? toolItem(call).text : '', ...action.approval };
    case 'subagent':
      return { kind: 'approval', title: `Start a subagent: ${action.task}`, input: action.prompt };
    case 'call':
      return { kind: 'approval', title: `Use ${call?.part.name}`, input: JSON.stringify(action.input, undefined, 2) };
    case 'command':
      return {
        kind: 'approval',
        title: `Run a command${action.background ? ' in the background' : ''}${action.unsandboxed ? ', outside the sandbox' : ''}`,
        command: action.command.text,
        warning: unsavedWarning(workspace),
      };
    case 'question':
      return {
        kind: 'question',
        title: action.question,
        options: action.options,
        event: action.event,
        rule: undefined,
      };
  }
}

function describeGrants(grants: Grant[]): string | undefined {
  const names = grants.map(
    ({ kind, value }) =>
      ({
        tool: nameOf({ id: value }),
        command: value.endsWith(` ${EXACTLY}`) ? value.slice(0, -2) : `${value} …`,
        host: value.replace(/:443$/, ''),
      })[kind],
  );
  return names.length > 0 ? names.join(', ') : undefined;
}

export function unsavedWarning(workspace: Workspace): string | undefined {
  const labels = workspace.unsaved().flatMap(({ inside, label }) => (inside ? [label] : []));
  if (labels.length === 0) return undefined;
  const more = labels.length > MAX_NAMED_FILES ? ` and ${labels.length - MAX_NAMED_FILES} more` : '';
  return `Commands do not see the unsaved changes in ${labels.slice(0, MAX_NAMED_FILES).join(', ')}${more}.`;
}

export function isConsent({ decision }: Answer): boolean {
  return decision === 'approve' || decision === 'always';
}

/** An answer that does not fit its wait is refused, so that a slip never approves anything. */
export function checkAnswer(wait: Wait, answer: Answer): Answer {
  if (!isConsent(answer)) return answer;
  if (answer.save && wait.always && !wait.savable) {
    throw new CairnError(
      'invalid_params',
      `A saved rule would not stop this asking (${wait.rule}). Change that, or allow it for this session only.`,
    );
  }
  if (wait.kind === 'question') {
    const text = answer.text ?? answer.content;
    if (text?.trim()) return { decision: 'approve', text };
    throw new CairnError('invalid_params', `Wait ${wait.id} is a question. Answer it: cairn answer ${wait.id} TEXT`);
  }
  if (answer.text !== undefined) {
    throw new CairnError('invalid_params', `Wait ${wait.id} is no question. Use cairn approve or cairn deny.`);
  }
  if (answer.content !== undefined && !['create', 'edit'].includes(wait.change?.operation ?? '')) {
    throw new CairnError('invalid_params', `Wait ${wait.id} writes no text, so it takes no content.`);
  }
  return answer;
}
