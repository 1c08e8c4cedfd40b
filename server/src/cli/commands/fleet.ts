import type { Command } from 'commander';
import type { Context } from '../context.ts';

export function addFleet(_program: Command, _context: Context): void {}
