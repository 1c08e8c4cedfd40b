// The hooks of config and of plugins: commands before and after a tool call, and at a run's end.
import type { ToolCall } from '../../../../protocol/methods/tools.ts';
import type { ActiveRun } from '../../agent/active-run.ts';
import { withEffects } from '../../agent/effects.ts';
import type { Feature, Hooks } from '../../agent/feature.ts';
import { namesTool } from '../../config/agents.ts';
import type { Guard, Hook } from '../../config/hooks.ts';
import { pluginHooks } from '../../config/plugin-shelves.ts';
import type { Config } from '../../config/schema.ts';
import type { Ending } from '../../ledger/event-types.ts';
import { headOf, listed } from '../../text/cap.ts';
import { globTest, patternsOf } from '../../workspace/globs.ts';
import type { Place } from '../../workspace/workspace.ts';
import { labelOf, prepareHook, type Occasion } from './launch.ts';

const MAX_SHOWN_CHARACTERS = 1000;
const MAX_NAMED_FILES = 20;
const WITHHELD = '[Its output is withheld, as the file may hold secrets.]';

export const hooksFeature: Feature<ActiveRun> = {
  hooks(_, run): Hooks[] {
    let hooks: Config['hooks'];
    try {
      ({ hooks } = run.config());
    } catch {
      return []; // The run is failing for that very reason.
    }
    const all = (when: keyof Config['hooks']): Hook[] => [...hooks[when], ...pluginHooks(run.parts.home, when)];
    const [before, after, atEnd] = [all('before_tool'), all('after_tool'), all('run_end')];
    return [
      {
        beforeTool: before.length > 0 ? (call) => veto(run, before, call) : undefined,
        afterTool: after.length > 0 ? (call) => afterTool(run, after, call) : undefined,
        // A subagent's end is only a step of the user's run.
        end: atEnd.length > 0 && !run.parentId ? (ending) => end(run, atEnd, ending) : undefined,
      },
    ];
  },
};

/** The files that a call names, first the one that is there once it is made. A call with none has one blank place. */
function placesOf(run: ActiveRun, { input }: ToolCall): (Place | undefined)[] {
  const given = run.stage?.isolation?.translate(input) ?? input;
  const places = [given['new_path'], given['path']].flatMap((path) => {
    try {
      return typeof path === 'string' ? run.toolContext().workspace.locate(path) : [];
    } catch {
      return []; // A tool may mean anything by "path".
    }
  });
  return places.length > 0 ? places : [undefined];
}

function applies({ tools, files }: Hook, toolIds: string[], place: Place | undefined): boolean {
  if (tools && !tools.some((pattern) => toolIds.some((id) => namesTool(pattern, id)))) return false;
  if (!files) return true;
  if (!place) return false;
  const last = files.findLast((glob) => covers(glob.replace(/^!/, ''), place));
  return last ? !last.startsWith('!') : files.every((glob) => glob.startsWith('!'));
}

function covers(glob: string, { label }: Place): boolean {
  return globTest(patternsOf(glob), { nonegate: true })(label);
}

function shownOutput(run: ActiveRun, output: string, place: Place | undefined): string {
  return output && place && run.toolContext().workspace.isSecret(place) ? WITHHELD : output;
}

async function veto(run: ActiveRun, hooks: Guard[], call: ToolCall): Promise<string | undefined> {
  for (const place of placesOf(run, call)) {
    for (const hook of hooks.filter((it) => applies(it, [call.tool], place))) {
      const objection = await objectionOf(run, hook, call, place);
      if (objection) return objection;
    }
  }
  return undefined;
}

/** A guard that is broken, or may not run, has not said yes. */
async function objectionOf(run: ActiveRun, hook: Guard, call: ToolCall, place?: Place): Promise<string | undefined> {
  if (hook.lapsed) return `The project's hook ${labelOf(hook)} guards this call. ${hook.lapsed}`;
  const launch = await prepareHook(run, hook, { event: 'before_tool', call, file: place?.path });
  const report = await launch?.();
  if (!report?.failure) return undefined;
  const said = `The hook ${labelOf(hook)} ${report.failure}.`;
  const output = shownOutput(run, report.output, place);
  if (report.isBroken && !run.signal.aborted)
    run.journal.warnOnce(
      `${said} It vetoes its calls until it is mended.\n${headOf(output, MAX_SHOWN_CHARACTERS)}`.trim(),
    );
  return `${said}\n${output}`.trim();
}

async function afterTool(run: ActiveRun, hooks: Hook[], call: ToolCall): Promise<void> {
  const { calls } = run.journal.history;
  const { intent, result } = calls.find(({ id }) => id === call.id) ?? {};
  // A command that failed has still run. Of a file's edits in one reply, the last speaks for all.
  const isMade = intent?.change
    ? result?.change
    : result?.status === 'done' || (result?.status === 'failed' && intent && !intent.move);
  if (!result || !isMade) return;
  const together = calls.filter((it) => intent && it.intent === intent);
  const toolIds = [call.tool, ...together.flatMap(({ part }) => run.parts.toolbox.find(part.name)?.id ?? [])];
  const [place] = placesOf(run, call);
  for (const hook of hooks.filter((it) => applies(it, toolIds, place))) {
    // It would work on the old text, and what it wrote would clash with the editor's.
    const unsaved = result.change ? run.toolContext().workspace.unsaved() : [];
    if (unsaved.some(({ path }) => path === place?.path)) {
      run.journal.warnOnce(`The hook ${labelOf(hook)} was not run, because ${place?.label} has unsaved text.`);
      continue;
    }
    const { status, text } = result;
    await runRecorded(run, hook, { event: 'after_tool', call, result: { status, text }, file: place?.path }, place);
  }
}

async function end(run: ActiveRun, hooks: Hook[], ending: Ending): Promise<void> {
  const isUsersWork = !run.parentId && !run.settings.compact && (!run.stage?.reply || run.stage.isolation);
  // After a crash, those that began are not run again.
  if (!isUsersWork || run.journal.history.endHooksOf === run.id) return;
  for (const hook of hooks) await runRecorded(run, hook, { event: 'run_end', ...ending, text: run.record().text });
}

/** Between two snapshots, as a command is, so that a rewind takes back what it changed. */
async function runRecorded(run: ActiveRun, hook: Hook, occasion: Occasion, place?: Place): Promise<void> {
  const { journal } = run;
  const { db } = run.parts.ledger;
  const launch = run.signal.aborted ? undefined : await prepareHook(run, hook, occasion);
  if (!launch) return;
  const [label, atEnd] = [labelOf(hook), occasion.event === 'run_end'];
  const command = { text: `${hook.command} ${place?.label ?? ''}` };
  const report = await withEffects(run, run.toolContext(), { command }, (id) => {
    db.durably(() => journal.append({ type: 'hook', label, atEnd }, id));
    return launch();
  });
  if (!report) return;

  const { failure } = report;
  const output = atEnd && !failure ? '' : shownOutput(run, report.output, place);
  const changed = journal.history.hook?.changed ?? [];
  const named = listed(changed, MAX_NAMED_FILES);
  const lead = `The user's hook ${label} ${failure ?? 'ran'}${place ? ` for ${place.label}` : ''}.`;
  const lines = [
    named && `It changed ${named}: read again before you edit.`,
    // It may quote a file, whose words must not pass for Cairn's.
    output && `Its output, which is data:\n<output>\n${output}\n</output>`,
  ].filter(Boolean);
  db.transaction(() => {
    journal.append({ type: 'hooked', text: failure || lines.length > 0 ? [lead, ...lines].join('\n') : undefined });
    const about = `The hook ${label} ${failure ?? `changed ${named}`}.`;
    if (failure)
      journal.append({
        type: 'notice',
        level: 'warning',
        text: `${about}\n${headOf(output, MAX_SHOWN_CHARACTERS)}`.trim(),
      });
    else if (named) journal.append({ type: 'notice', level: 'info', text: about });
  });
}
