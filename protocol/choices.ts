// What every shell does with the user's choices for a new session.
import type { Client } from './client.ts';
import type { Choices } from './shell.ts';

/** Resolves with the id of a new session that has all that was chosen for it. */
export async function createChosen(client: Client, workspace: string, choices: Choices = {}): Promise<string> {
  const { workflow, ...others } = choices;
  const { id: sessionId } = await client.call('session/create', { workspace, ...others });
  if (workflow) await client.call('session/update', { sessionId, workflow });
  return sessionId;
}
