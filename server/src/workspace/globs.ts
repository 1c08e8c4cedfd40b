import picomatch from 'picomatch';

/** Dot files match too. */
export function globTest(patterns: string[], options: picomatch.PicomatchOptions = {}): (path: string) => boolean {
  // Picomatch never returns from a pattern that ends in four backslashes.
  const ending = patterns.map((pattern) => pattern.replace(/(?<!\\)\\{4,}$/, '\\\\'));
  const matches = picomatch(ending, { dot: true, ...options });
  return (path) => matches(path);
}

/**
 * A glob of .gitignore's kind as picomatch's patterns: one with no slash but at its end matches at any depth, and a
 * folder stands for all that it holds. One that starts with a slash is from the workspace, or absolute.
 */
export function patternsOf(glob: string): string[] {
  const path = glob.replace(/\/$/, '');
  const anchored = path.includes('/') ? [path, path.replace(/^\.?\/(?=.)/, '')] : [`**/${path}`];
  return anchored.flatMap((pattern) => [pattern, `${pattern}/**`]);
}
