// The entry of dist/fleet, which only the npm package holds.
export { attachDispatch, sendDispatch } from './dispatch.ts';
export { describeVerdict } from './job.ts';
export { listDispatches, readDispatch, readReports } from './records.ts';
export { runRunner } from './runner.ts';
export { runWorker } from './worker.ts';
