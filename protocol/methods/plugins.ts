import type { Method } from './define.ts';

export const pluginMethods = {} satisfies Record<string, Method>;
