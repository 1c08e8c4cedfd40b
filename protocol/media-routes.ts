// What the command knows of routes. It has no zod, which would slow every command's start.
import type { Client } from './client.ts';
import type { MediaRoute } from './resources.ts';

/** OpenAI's API has nothing for these. */
export const TOOLS_ONLY: readonly MediaRoute[] = ['upscale', 'music', 'sound'];

export const isToolTarget = (target: string): boolean => /^(mcp|plugin):[^/]+\/./.test(target);

/** It completes a sentence that names the setting. */
export function whyNoTarget(route: MediaRoute, target: string): string | undefined {
  if (isToolTarget(target)) return undefined;
  const tool = "an MCP or plugin tool's id, such as mcp:SERVER/TOOL";
  if (TOOLS_ONLY.includes(route)) return `must be ${tool}, since OpenAI's API has nothing for ${route}`;
  return /^[^/:]+\/./.test(target) ? undefined : `must be provider/model, or ${tool}`;
}

/** In the user's config. A route that has options keeps them. It gives the file's path. */
export async function setInConfig(client: Client, name: string, value: string): Promise<string> {
  const key = `media.${name}`;
  const { value: old } = await client.call('config/get', { key });
  return (await client.call('config/set', { key: old instanceof Object ? `${key}.target` : key, value })).path;
}
