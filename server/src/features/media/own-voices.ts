// Voices that no provider lists: OpenAI's custom ones, and those that are a description sent with each request.
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import * as z from 'zod';
import { CairnError } from '../../../../protocol/errors.ts';
import { Voice } from '../../../../protocol/methods/media.ts';
import { parseJson } from '../../text/json.ts';
import type { Provider } from './provider.ts';

/** By the provider's name. */
const VoicesFile = z.record(z.string(), z.array(Voice));

const pathOf = ({ job }: Provider): string => join(job.parts.home, 'media', 'voices.json');

function readAll(path: string): Map<string, Voice[]> {
  const { data } = VoicesFile.safeParse(existsSync(path) ? parseJson(readFileSync(path, 'utf8')) : {});
  if (!data) throw new CairnError('storage_failed', `${path} is damaged. Mend it, or remove it.`);
  return new Map(Object.entries(data));
}

export function ownVoices(provider: Provider): Voice[] {
  return readAll(pathOf(provider)).get(provider.name) ?? [];
}

/** With no voice, it removes the one of that id. */
export function setOwnVoice(provider: Provider, id: string, voice?: Voice): void {
  const path = pathOf(provider);
  const others = ownVoices(provider).filter((it) => it.id !== id);
  const all = readAll(path).set(provider.name, voice ? [...others, voice] : others);
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  writeFileSync(`${path}.new`, JSON.stringify(Object.fromEntries(all), undefined, 2), { flush: true });
  renameSync(`${path}.new`, path);
}
