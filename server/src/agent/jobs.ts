// Validation and preparation: from a model's calls to exactly what they would do.
import { EFFECTS_UNKNOWN, type Call } from '../ledger/history.ts';
import type { WaitRecord } from '../ledger/waits.ts';
import { fingerprint } from '../text/fingerprint.ts';
import { WorkspaceError, type FileChange, type Place } from '../workspace/workspace.ts';
import type { ActiveRun } from './active-run.ts';
import { loadChange, withAmendment, type Amendment } from './changes.ts';
import type { Decision } from './policy.ts';
import { denial, failure, finish } from './results.ts';
import { disabledBy } from './rules.ts';
import type { Action, Question, Tool, ToolContext } from './tool.ts';
import { parseInput } from './toolbox.ts';

/** What is decided and done as one: a call, or all the edits of one file in a batch. */
export interface Job {
  calls: Call[];
  toolIds: string[];
  action: Action;
  wait?: WaitRecord;
  /** It beats the one in the wait's answer. */
  amendment?: Amendment;
}

export interface DecidedJob extends Job {
  decision: Decision;
}

/** What an approval is tied to, beside the call's own arguments. */
export function targetOf(action: Action): string {
  switch (action.kind) {
    case 'read':
      // An edit that cannot be prepared may ask to read its file. That answer must never approve the edit.
      return `read\0${action.place.path}`;
    case 'change':
      return action.change.place.path;
    case 'move':
      return [action.move.from.path, action.move.to?.path, fingerprint(action.move.bytes)].join('\0');
    case 'command':
      return action.command.text;
    case 'fetch':
      return action.url.href;
    case 'call':
    case 'chore':
    case 'subagent':
      return '';
    case 'question':
      return action.question;
  }
}

/** A call that cannot be prepared gets its result here, and makes no job. */
export async function prepareJobs(run: ActiveRun, calls: Call[], given: ToolContext): Promise<Job[]> {
  const { ledger } = run.parts;
  const toolbox = run.toolbox();
  const waits = ledger.waits.ofRun(run.id);
  const jobs: Job[] = [];
  const context = withProposals(given, jobs);
  const switches = run.switches();
  const isolation = run.stage?.isolation;
  const inputOf = async (tool: Tool, call: Call): Promise<Record<string, unknown>> => {
    const input = call.redirects.at(-1)?.input ?? parseInput(tool, call);
    await tool.check?.(input, run.signal);
    return isolation?.translate(input) ?? input;
  };

  for (const call of calls) {
    let wait = waits.find((it) => it.wait.itemIds.includes(call.id));
    const sharing = wait && calls.filter(({ id }) => wait?.wait.itemIds.includes(id));
    if (sharing && sharing[0] !== call) continue;
    const own = sharing ?? [call];
    const recalled = run.stage?.recall?.(call);
    if (recalled) {
      finish(run, own, recalled, wait?.wait.id);
      continue;
    }
    try {
      const tool = toolbox.resolve(call.part.name);
      const tools = [...new Set(own.map(({ part }) => toolbox.resolve(part.name)))];
      const toolIds = tools.map(({ id }) => id);
      const rule = tools.map((it) => disabledBy(it, switches)).find(Boolean);
      if (rule) {
        finish(run, own, await withAmendment(run, denial(rule), wait), wait?.wait.id);
        continue;
      }
      if (wait?.subject.midCall) {
        jobs.push({ calls: own, toolIds, action: resumption(tool, { question: wait.wait.title }), wait });
        continue;
      }
      // A change that the user has been shown is never worked out again: it is merged.
      const action: Action = wait?.subject.change
        ? {
            kind: 'change',
            change: loadChange(ledger.blobs, context.workspace, wait.subject.change, wait.subject.alias),
          }
        : await tool.prepare(await inputOf(tool, call), context);
      if (wait && wait.subject.target !== targetOf(action)) {
        // A link leads somewhere else now, or the file to delete has changed. Nobody approved that.
        if (wait.subject.draft || wait.answer?.content !== undefined) {
          throw new WorkspaceError('That path now leads to another file, so nothing was written.');
        }
        ledger.waits.close(wait.wait.id);
        wait = undefined;
      }
      const content = isolation?.amendment(call);
      add(jobs, { calls: own, toolIds, action, wait, amendment: content === undefined ? undefined : { content } });
    } catch (error) {
      // Nothing was done, so it is for the run's end, or its next driver, to say what became of the call.
      if (run.signal.aborted) break;
      // It may need an earlier move to have happened, so it is tried again after those.
      if (!wait && jobs.some(({ action }) => action.kind === 'move')) break;
      finish(run, own, await withAmendment(run, failure(run, error), wait), wait?.wait.id);
    }
  }
  return jobs;
}

/** What a call that is under way does next: it asks, and goes on with the answer. */
export function resumption(tool: Tool | undefined, { question, options }: Question): Action {
  return {
    kind: 'question',
    question,
    options,
    resume: async (answer, execution) =>
      tool?.resume?.({ question, answer }, execution) ?? { text: EFFECTS_UNKNOWN.text, failed: true },
  };
}

function add(jobs: Job[], job: Job): void {
  const { action } = job;
  const earlier = jobs.find((it) => targetOf(it.action) === targetOf(action) && !it.wait && !job.wait);
  if (action.kind !== 'change' || earlier?.action.kind !== 'change') return void jobs.push(job);
  earlier.calls.push(...job.calls);
  earlier.toolIds = [...new Set([...earlier.toolIds, ...job.toolIds])];
  earlier.action = { kind: 'change', change: { ...action.change, before: earlier.action.change.before } };
}

/** The workspace as it would be after the jobs so far, so that one edit can build on another. */
function withProposals(context: ToolContext, jobs: readonly Job[]): ToolContext {
  function proposalFor({ path }: Place): FileChange | undefined {
    const action = jobs.findLast((job) => job.action.kind === 'change' && targetOf(job.action) === path)?.action;
    return action?.kind === 'change' ? action.change : undefined;
  }
  return {
    ...context,
    workspace: {
      ...context.workspace,
      readText: async (place) => proposalFor(place)?.after ?? context.workspace.readText(place),
    },
    knowledgeOf(place, text) {
      const { before } = proposalFor(place) ?? { before: text };
      return before === null ? 'current' : context.knowledgeOf(place, before);
    },
  };
}
