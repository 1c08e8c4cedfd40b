import { CairnError } from '../../../protocol/errors.ts';
import { Pins, type GivenPins } from '../../../protocol/resources.ts';
import { parseParams } from './dispatch.ts';

function isBlank(value: unknown): boolean {
  if (typeof value === 'string') return value.trim() === '';
  return value === null || (value instanceof Object && !Array.isArray(value) && Object.keys(value).length === 0);
}

function withoutBlanks(pins: object): GivenPins {
  return Object.fromEntries(Object.entries(pins).filter(([, value]) => !isBlank(value)));
}

/** Later beats earlier. Tool modes, media routes and provider options merge key by key, unless they are blank as a whole. */
export function mergePins(earlier: Pins, later: GivenPins = {}): Pins {
  const merged: GivenPins = { ...earlier, ...later };
  for (const name of ['toolModes', 'media', 'providerOptions'] as const) {
    const value = later[name];
    if (value instanceof Object && !Array.isArray(value) && !isBlank(value))
      merged[name] = Object.assign({}, earlier[name], value);
  }
  return parsePins(merged);
}

/** A blank pin is left out, and so is a blank tool mode or provider option. */
export function parsePins(given: GivenPins = {}): Pins {
  const names = Object.keys(Pins.shape);
  const unknown = Object.keys(given).find((name) => !names.includes(name));
  if (unknown !== undefined)
    throw new CairnError('invalid_params', `There is no pin "${unknown}". The pins are ${names.join(', ')}.`);
  const inner = Object.entries(given).map(([name, value]) => [
    name,
    value instanceof Object && !Array.isArray(value) ? withoutBlanks(value) : value,
  ]);
  return parseParams('the pins', Pins, withoutBlanks(Object.fromEntries(inner)));
}
