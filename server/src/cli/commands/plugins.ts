import type { Command } from 'commander';
import type { Context } from '../context.ts';

export function addPlugins(_program: Command, _context: Context): void {}
