export function plural(count: number, noun: string): string {
  return `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;
}

export function shortCount(count: number): string {
  return count.toLocaleString('en', { notation: 'compact' });
}

export function dollars(amount: number): string {
  return amount < 0.005 ? '<$0.01' : `$${amount.toFixed(2)}`;
}

export function fileSize(bytes: number): string {
  if (bytes < 1024) return plural(bytes, 'byte');
  return bytes < 2 ** 20 ? `${Math.round(bytes / 1024)} KB` : `${Number((bytes / 2 ** 20).toFixed(1))} MB`;
}

/** Such as 1:05. */
export function clock(seconds: number): string {
  return `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, '0')}`;
}

const MAX_OUTPUT_CHARACTERS = 40_000;
// oxlint-disable-next-line no-control-regex
const ESCAPE_CODE = /\x1b(?:\[[0-?]*[ -/]*[@-~]?|\][^\x07\x1b\n]*(?:\x07|\x1b\\)?|[ -/]*[0-~]?)/g;

/** The end of a command's output as a terminal would leave it: no escape codes, and a redrawn line shown once. */
export function terminalText(output: string): string {
  const lines = output.slice(-MAX_OUTPUT_CHARACTERS).replace(ESCAPE_CODE, '').trimEnd().split('\n');
  const shown = lines.map((line) => line.split('\r').findLast(Boolean) ?? '').join('\n');
  return output.length > MAX_OUTPUT_CHARACTERS ? `[Earlier output is not shown]\n…${shown.toWellFormed()}` : shown;
}
