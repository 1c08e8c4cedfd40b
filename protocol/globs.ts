import * as z from 'zod';

const MAX_CHARACTERS = 1000;
const MAX_STARS_IN_NAME = 5;

const stars = (text: string): number => text.match(/\*+/g)?.length ?? 0;

/** A glob becomes a regular expression, whose time for a name has the power of the stars in that name's part. */
export function whyTooSlow(glob: string): string | undefined {
  if (glob.length > MAX_CHARACTERS) return `is over ${MAX_CHARACTERS} characters. Give a shorter one`;
  // Of the choices in braces, only one counts.
  const worst = glob.replaceAll(/\{([^{}]*)\}/g, (_, list: string) =>
    '*?'.repeat(Math.max(...list.split(',').map(stars))),
  );
  const isSlow = worst.split('/').some((name) => stars(name) > MAX_STARS_IN_NAME);
  return isSlow ? `has over ${MAX_STARS_IN_NAME} stars in one name. Give a simpler one` : undefined;
}

/** The same, as a check of a schema. */
export const quickGlob = z.superRefine((glob: string, context) => {
  const message = whyTooSlow(glob);
  if (message) context.addIssue({ code: 'custom', message });
});
