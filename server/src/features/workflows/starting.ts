// From a workflow's text to a run: everything is checked before any of it starts.
import { isAbsolute } from 'node:path';
import { pathToFileURL } from 'node:url';
import { CairnError } from '../../../../protocol/errors.ts';
import type { WorkflowProblem } from '../../../../protocol/methods/workflows.ts';
import type { AgentParts } from '../../agent/active-run.ts';
import type { Need } from '../../agent/feature.ts';
import type { Lead } from '../../agent/slash-command.ts';
import { agentNamed } from '../../config/named-agents.ts';
import { WORKFLOW } from '../../ledger/event-types.ts';
import { chooseModel } from '../../models/open.ts';
import { headOf } from '../../text/cap.ts';
import { knownKeys, Mask } from '../../text/credentials.ts';
import { checkPolicy } from './check-policy.ts';
import { checkReferences } from './check-references.ts';
import { maskParams, secretsOf } from './masking.ts';
import { resolveParams } from './params.ts';
import { readWorkflow } from './read.ts';
import type { Plan, Records, StepRecord } from './records.ts';
import { textOf } from './templates.ts';
import { Trace } from './trace.ts';
import { flatten, type Workflow } from './workflow.ts';

/** The path of a workflow that came as text. */
export const UNNAMED = 'workflow.yaml';
const MAX_PROBLEMS = 100;
const MAX_LISTED_PROBLEMS = 20;
const MAX_SHOWN_CHARACTERS = 2000;

export interface Text {
  source: string;
  path: string;
}

export async function check(
  parts: AgentParts,
  { source, path }: Text,
  need: Need,
): Promise<{ workflow?: Workflow; problems: WorkflowProblem[] }> {
  const { workflow, problems, report } = readWorkflow(source, path);
  if (workflow) checkReferences(workflow, report);
  if (workflow) await checkPolicy(parts, workflow, need, report);
  const distinct = new Map(problems.map((it) => [`${it.line} ${it.message}`, it]));
  return { workflow, problems: [...distinct.values()].toSorted((a, b) => a.line - b.line).slice(0, MAX_PROBLEMS) };
}

export async function checked(parts: AgentParts, text: Text, need: Need): Promise<Workflow> {
  const { workflow, problems } = await check(parts, text, need);
  if (workflow && problems.length === 0) return workflow;
  const lines = problems.slice(0, MAX_LISTED_PROBLEMS).map(({ line, message }) => `${text.path}:${line}: ${message}`);
  if (problems.length > lines.length) lines.push('There are more.');
  throw new CairnError('workflow_invalid', lines.join('\n'), { data: { problems } });
}

export interface Start extends Text, Pick<Plan, 'replayOf'> {
  workflow: Workflow;
  given: Record<string, unknown>;
  evidence?: boolean;
  /** The records that a replay begins with. */
  reused?: StepRecord[];
}

export function leadOf(parts: AgentParts, records: Records, start: Start, need: Need): Lead {
  const { workflow, source, path, given, evidence = true, replayOf, reused = [] } = start;
  const { name, steps } = workflow;
  const { config, environment } = need;
  const params = resolveParams(name, workflow.params, given);
  const secrets = secretsOf(workflow.params, params);
  const mask = new Mask(knownKeys(environment, parts.keyVariables(config))).with(secrets);
  const shown = { source: evidence ? mask.text(source) : undefined, params: maskParams(mask, workflow.params, params) };
  const uri = isAbsolute(path) ? pathToFileURL(path).href : undefined;
  const words = Object.entries(shown.params).flatMap(([key, value]) => {
    const text = headOf(textOf(value), MAX_SHOWN_CHARACTERS);
    return Object.hasOwn(given, key) ? `${key}=${/^\S+$/.test(text) ? text : `"${text}"`}` : [];
  });
  return {
    model: WORKFLOW,
    secrets,
    text: replayOf ? `Replay ${name} from ${replayOf.step}` : [`/${name}`, ...words].join(' '),
    begin(runId) {
      const { pins } = parts.ledger.runs.get(runId).settings;
      for (const { id, kind, fields } of flatten(steps)) {
        if (kind !== 'prompt' || fields.model || reused.some((it) => it.id === id)) continue;
        const agent =
          fields.agent === undefined ? undefined : agentNamed(parts.configFiles.load(need.root), fields.agent);
        chooseModel(config, environment, agent?.model ?? pins.model);
      }
      const progress = { runId, name, uri, steps: new Trace(reused, mask, evidence).progress(steps) };
      records.begin(runId, { source, path, uri, params, evidence, replayOf, shown }, progress);
      records.save(runId, reused, progress);
    },
  };
}
