// What a step leaves for later ones to read.
import { headOf } from '../../text/cap.ts';
import type { StepRecord } from './records.ts';
import { blankLoop, blankOf, flatten, type Result, type Step } from './workflow.ts';

const MAX_ERROR_CHARACTERS = 4000;

export type Results = Record<string, Result>;

export function failed(step: Step, error: string, fields: object = {}): Result {
  return { ...blankOf(step), ...fields, status: 'failed', error: headOf(error, MAX_ERROR_CHARACTERS) };
}

export function done(step: Step, fields: object = {}): Result {
  return { ...blankOf(step), ...fields, status: 'done' };
}

/** What a finished step lets later ones read: its result, and those of the steps in it. */
export function resultsOf(step: Step, { outcome }: StepRecord): Results {
  return outcome ? { ...Object(outcome.result['steps']), [step.id]: outcome.result } : {};
}

export function blanksOf(steps: Step[]): Results {
  return Object.fromEntries(
    flatten(steps).map((it) => [it.id, it.fields.foreach === undefined ? blankOf(it) : blankLoop()]),
  );
}

export function errorOf({ key, outcome }: StepRecord): string {
  return `${key}: ${outcome?.result.error}`;
}
