// JSON from outside, which may be nested past what anything else can walk.
export const MAX_DEPTH = 64;

export function isShallow(value: unknown, room = MAX_DEPTH): boolean {
  return !(value instanceof Object) || (room > 0 && Object.values(value).every((it) => isShallow(it, room - 1)));
}

/** Undefined for text that is no JSON, or is nested past all need. */
export function parseJson(text: string): unknown {
  try {
    const value: unknown = JSON.parse(text);
    return isShallow(value) ? value : undefined;
  } catch {
    return undefined;
  }
}
