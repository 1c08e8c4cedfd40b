// Voice and media. All but the routes is loaded when it is first used.
import { rmSync } from 'node:fs';
import { messageOf } from '../../../../protocol/errors.ts';
import { mediaMethods } from '../../../../protocol/methods/media.ts';
import { MediaRoute } from '../../../../protocol/resources.ts';
import type { Audience, Feature } from '../../agent/feature.ts';
import type { Tool } from '../../agent/tool.ts';
import type { Transcriber } from '../../api/attach.ts';
import type { Handlers } from '../../api/handler.ts';
import { lazyHandlers } from '../../api/lazy.ts';
import { inputsIn, type Surroundings } from './job.ts';
import { checkRoute, findRoute } from './routes.ts';

export interface Media extends Feature, Transcriber {
  handlers: Handlers<keyof typeof mediaMethods>;
}

const load = (): Promise<typeof import('./handlers.ts')> => import('./handlers.ts');

export function createMedia(home: string, surroundings: () => Surroundings): Media {
  // What a crash left there may be the user's voice.
  rmSync(inputsIn(home), { recursive: true, force: true });
  /** By their routes as JSON, so that each step gets the same objects. */
  const made = new Map<string, Tool>();
  /** As of the last `ready`. A run's are its own, since another client of the session may have other variables. */
  const ofRuns = new Map<string, Tool[]>();
  const ofOthers = new Map<string, Tool[]>();
  const placeOf = ({ runId, sessionId, root = '' }: Audience): [Map<string, Tool[]>, string] =>
    runId === undefined ? [ofOthers, sessionId ?? root] : [ofRuns, runId];

  return {
    async ready(need) {
      const { runs, sessions } = surroundings().parts.ledger;
      const { runId, sessionId } = need;
      const { pins } = (runId ? runs.get(runId).settings : sessionId && sessions.find(sessionId)) || {};
      const [tools, warnings]: [Tool[], string[]] = [[], []];
      for (const name of MediaRoute.options) {
        const route = findRoute(name, { ...need, pins: pins?.media });
        if (!route || name === 'transcription') continue;
        try {
          const key = JSON.stringify(checkRoute(route));
          const tool = made.get(key) ?? (await import('./tools.ts')).toolOf(surroundings(), name, route);
          made.set(key, tool);
          tools.push(tool);
        } catch (error) {
          warnings.push(messageOf(error));
        }
      }
      for (const id of ofRuns.keys()) if (!runs.isActive(id)) ofRuns.delete(id);
      const [offered, key] = placeOf(need);
      if (tools.length > 0) offered.set(key, tools);
      else offered.delete(key);
      return warnings;
    },

    tools(audience) {
      const [offered, key] = placeOf(audience);
      return offered.get(key) ?? [];
    },

    sessionDeleted: (sessionId) => void ofOthers.delete(sessionId),
    transcribe: async (...given) => (await load()).transcribeAttachment(surroundings(), ...given),
    handlers: lazyHandlers(mediaMethods, async () => (await load()).mediaHandlers(surroundings())),
  };
}
