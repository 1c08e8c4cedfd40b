// What the command knows of routes. It has no zod, which would slow every command's start.
import type { MediaRoute } from './resources.ts';

export const MEDIA_ROUTES = [
  'transcription',
  'speech',
  'image',
  'image_edit',
  'upscale',
  'video',
  'image_to_video',
  'music',
  'sound',
] as const satisfies MediaRoute[];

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
