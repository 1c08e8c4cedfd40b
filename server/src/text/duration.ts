const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3600_000, d: 86_400_000, w: 604_800_000 };
const PART = /(\d+(?:\.\d+)?) ?(ms|s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?|w(?:eeks?)?) ?/gy;

/** Reads 500ms, 30s, 1h30m or 2 days. NaN for what is none of those. */
export function durationMs(text: string): number {
  const typed = text.trim();
  const parts = [...typed.matchAll(PART)];
  if (parts.length === 0 || parts.map(([whole]) => whole).join('') !== typed) return NaN;
  const each = parts.map(([, amount, unit = '']) => Number(amount) * (UNIT_MS[unit] ?? UNIT_MS[unit.charAt(0)] ?? NaN));
  return Math.round(each.reduce((sum, ms) => sum + ms));
}
