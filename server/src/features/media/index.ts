// Voice and media. All but the routes is loaded when it is first used.
import { mediaMethods } from '../../../../protocol/methods/media.ts';
import type { Feature } from '../../agent/feature.ts';
import type { Handlers } from '../../api/handler.ts';
import { lazyHandlers } from '../../api/lazy.ts';
import type { Surroundings } from './job.ts';

export interface Media extends Feature {
  handlers: Handlers<keyof typeof mediaMethods>;
}

export function createMedia(surroundings: () => Surroundings): Media {
  return {
    handlers: lazyHandlers(mediaMethods, async () => (await import('./handlers.ts')).mediaHandlers(surroundings())),
  };
}
