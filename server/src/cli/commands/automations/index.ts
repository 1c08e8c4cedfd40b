import type { AddCommand } from '../../context.ts';

export const addAutomations: AddCommand = () => {};
