// The entry that VS Code's extension host calls. Its console is not shown, so failures travel in the error.
import { Mocha } from 'mocha';

export async function run() {
  const mocha = new Mocha({ timeout: 30_000, failZero: true });
  mocha.suite.emit('pre-require', globalThis, 'api', mocha);
  await import('./models.ts');
  await import('./code.ts');
  await import('./config.ts');
  await import('./link.ts');
  await import('./errors.ts');
  await import('./review.ts');
  await import('./terminal.ts');
  const reports = [];
  const failures = await new Promise((resolve) => {
    mocha.run(resolve).on('fail', (test, error) => reports.push(`${test.fullTitle()}\n${error.stack}`));
  });
  if (failures > 0) throw new Error(reports.join('\n\n') || 'No test ran.');
}
