// A guest is a token that may run but not approve. What the user allowed for their own prompts is not allowed for its.
import { CairnError } from '../../../protocol/errors.ts';
import type { AgentDefinition } from '../config/agents.ts';
import { agentNamed } from '../config/named-agents.ts';
import type { Config } from '../config/schema.ts';
import type { Ledger } from '../ledger/ledger.ts';
import type { SessionRecord } from '../ledger/sessions.ts';
import type { AgentParts } from './active-run.ts';

export type GuestParts = Pick<AgentParts, 'ledger' | 'configFiles'>;

/** An agent's file serves many sessions, so only the file, or being config's default, opens what it approves to guests. */
export function admitToAgent(config: Config, { name, callable, tool_policy: tiers }: AgentDefinition): void {
  if (!tiers?.auto_approve?.length || callable || name === config.agent) return;
  const reason = `The agent "${name}" runs some tools unasked, and this connection lacks the approve scope.`;
  throw new CairnError('forbidden', `${reason} To let it use that agent, add "callable: true" to the agent's file.`);
}

function loosening(
  { sessions }: Ledger,
  { id, mode, pins, folders, agent, unattended }: SessionRecord,
): string | undefined {
  if (unattended) return 'belongs to an automation';
  if (mode === 'auto' || mode === 'accept_edits') return `is in the mode ${mode}`;
  if (Object.values(pins.toolModes ?? {}).includes('auto')) return 'has a tool pinned to auto';
  if (folders.length > 0) return 'was granted a folder';
  if (agent?.tool_policy?.auto_approve?.length) return 'has an agent that approves tools';
  return sessions.grants(id).length > 0 ? 'has an answer of "always"' : undefined;
}

/** In a session that only this guest has prompted, whatever the user allowed was meant for it. */
export function admitGuest(
  { ledger, configFiles }: GuestParts,
  session: SessionRecord,
  guest: string | undefined,
): void {
  if (guest === undefined) return;
  if (session.agentName) {
    const loaded = configFiles.load(session.workspace);
    admitToAgent(loaded.config, agentNamed(loaded, session.agentName));
  }
  const reason = guest !== session.guest && loosening(ledger, session);
  if (reason)
    throw new CairnError('forbidden', `That session ${reason}, so using it needs the approve scope. Make a new one.`);
}

/** For each run that starts. */
export function noteGuest(parts: GuestParts, sessionId: string, guest: string | undefined): void {
  const { ledger } = parts;
  const session = ledger.sessions.get(sessionId);
  admitGuest(parts, session, guest);
  const isNew = session.head === null && !ledger.runs.current(session.id);
  if (guest !== (session.guest ?? undefined) && (isNew || session.guest))
    ledger.sessions.update(session.id, { guest: (isNew && guest) || null });
}
