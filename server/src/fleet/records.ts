// What the home keeps of each dispatch: what was sent, and each job's report and bundle once they are back.
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import * as z from 'zod';
import { CairnError } from '../../../protocol/errors.ts';
import { Job, Verdict } from './job.ts';

const Dispatch = z.object({
  id: z.string(),
  title: z.string(),
  createdAt: z.string(),
  /** Where a session goes when its repository has no checkout here. */
  workspace: z.string(),
  /** The shared queue's name. Its URL is not kept, as it may hold a password. */
  queue: z.string().optional(),
  /** How this machine runs the jobs, when there is no shared queue. */
  work: z.object({ yes: z.boolean(), jobs: z.number(), timeout: z.number() }).partial(),
  request: Job.pick({ task: true, model: true, timeoutSeconds: true }),
  isSent: z.boolean(),
  jobs: z.array(
    Job.pick({ repository: true, ref: true }).extend({
      id: z.string(),
      name: z.string(),
      checkout: z.string().optional(),
    }),
  ),
});
export type Dispatch = z.infer<typeof Dispatch>;
export type SentJob = Dispatch['jobs'][number];

const Report = Verdict.extend({
  /** From 1. */
  number: z.int(),
  name: z.string(),
  sessionId: z.string().optional(),
  /** The path of its changes. */
  bundle: z.string().optional(),
});
export type Report = z.infer<typeof Report>;

const rootOf = (home: string): string => join(home, 'fleet', 'dispatches');
export const folderOf = (home: string, id: string): string => join(rootOf(home), id);
const recordOf = (home: string, id: string): string => join(folderOf(home, id), 'dispatch.json');
const reportOf = (home: string, id: string, number: number): string => join(folderOf(home, id), `${number}.json`);

/** It is there whole, or not at all. */
function save(path: string, content: string | Buffer): string {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  writeFileSync(`${path}.new`, content, { mode: 0o600, flush: true });
  renameSync(`${path}.new`, path);
  return path;
}

export function saveDispatch(home: string, dispatch: Dispatch): void {
  save(recordOf(home, dispatch.id), JSON.stringify(dispatch));
}

export function readDispatch(home: string, id: string): Dispatch {
  if (!/^\w+$/.test(id) || !existsSync(recordOf(home, id)))
    throw new CairnError('not_found', `There is no dispatch ${id}. "cairn dispatch list" shows them.`);
  return Dispatch.parse(JSON.parse(readFileSync(recordOf(home, id), 'utf8')));
}

export function saveBundle(home: string, id: string, number: number, bundle: Buffer): string {
  return save(join(folderOf(home, id), `${number}.bundle`), bundle);
}

export function saveReport(home: string, id: string, report: Report): void {
  save(reportOf(home, id, report.number), JSON.stringify(report));
}

/** Of the jobs that are back, in the order that they were named. */
export function readReports(home: string, { id, jobs }: Dispatch): Report[] {
  return jobs
    .map((_, at) => reportOf(home, id, at + 1))
    .filter((path) => existsSync(path))
    .map((path) => Report.parse(JSON.parse(readFileSync(path, 'utf8'))));
}

export interface Summary extends Pick<Dispatch, 'id' | 'title' | 'createdAt' | 'queue'> {
  total: number;
  finished: number;
  passed: number;
}

export function summarize({ id, title, createdAt, queue, jobs }: Dispatch, reports: Report[]): Summary {
  const passed = reports.filter(({ verdict }) => verdict === 'passed').length;
  return { id, title, createdAt, queue, total: jobs.length, finished: reports.length, passed };
}

/** The newest first. */
export function listDispatches(home: string): Summary[] {
  return (existsSync(rootOf(home)) ? readdirSync(rootOf(home)) : [])
    .filter((id) => existsSync(recordOf(home, id)))
    .map((id) => readDispatch(home, id))
    .map((dispatch) => summarize(dispatch, readReports(home, dispatch)))
    .toSorted((a, b) => b.createdAt.localeCompare(a.createdAt));
}
