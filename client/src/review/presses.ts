/** The next file can take the place of an answered one between the two halves of a double press. */
const DOUBLE_PRESS_MS = 500;

/** A key that is held down goes on counting as its first press. */
export function oncePerPress(command: (resource?: unknown) => unknown): (resource?: unknown) => unknown {
  let lastPress = -Infinity;
  return (resource) => {
    const repeats = performance.now() - lastPress < DOUBLE_PRESS_MS;
    lastPress = performance.now();
    return repeats ? undefined : command(resource);
  };
}
