import { Command } from 'commander';
import { readBuild } from '../daemon/runtime.ts';
import { addAcp } from './commands/acp.ts';
import { addAgents } from './commands/agents.ts';
import { addAnswer } from './commands/answer.ts';
import { addApprove } from './commands/approve.ts';
import { addAttach } from './commands/attach.ts';
import { addAutomations } from './commands/automations/index.ts';
import { addBackground } from './commands/background.ts';
import { addChat } from './commands/chat.ts';
import { addConfig } from './commands/config.ts';
import { addDeny } from './commands/deny.ts';
import { addDoctor } from './commands/doctor.ts';
import { addFleet } from './commands/fleet.ts';
import { addHost } from './commands/host.ts';
import { addInbox } from './commands/inbox.ts';
import { addLogin } from './commands/login.ts';
import { addMcpServer } from './commands/mcp-server.ts';
import { addMedia } from './commands/media/index.ts';
import { addMemory } from './commands/memory/index.ts';
import { addModels } from './commands/models.ts';
import { addPlugins } from './commands/plugins.ts';
import { addRpc } from './commands/rpc.ts';
import { addRun } from './commands/run.ts';
import { addServers } from './commands/servers.ts';
import { addServe } from './commands/serve.ts';
import { addSessions } from './commands/sessions/index.ts';
import { addTokens } from './commands/tokens.ts';
import { addTools } from './commands/tools.ts';
import { addTrust } from './commands/trust.ts';
import { addWaits } from './commands/waits.ts';
import { addWorkflow } from './commands/workflow/index.ts';
import { examples, type Context } from './context.ts';

/** By their headings in the help. */
const COMMANDS = {
  'Work:': [addChat, addRun, addWaits, addApprove, addDeny, addAnswer, addAttach],
  'Look back:': [addSessions, addInbox, addMemory, addBackground],
  'Automate:': [addWorkflow, addAutomations, addFleet],
  'Voice and pictures:': [addMedia],
  'Set up:': [addModels, addAgents, addTools, addServers, addPlugins, addConfig, addTrust, addDoctor],
  'Connect:': [addAcp, addMcpServer, addServe, addTokens, addLogin, addHost, addRpc],
};

/** With the first word typed, the commands after the one that it names are left out: declaring all takes a while. */
export function programOf(context: Context, firstWord?: string): Command {
  const program = new Command('cairn')
    .description('A coding agent that shows you each edit before it is written, and loses nothing.')
    .version(readBuild(context.host.runtime).version)
    .enablePositionalOptions()
    .showHelpAfterError('Add --help for the usage.')
    .addHelpText('after', examples('cairn chat', 'cairn run "Fix the failing test"'))
    .exitOverride();
  for (const [heading, group] of Object.entries(COMMANDS)) {
    program.commandsGroup(heading);
    for (const add of group) {
      add(program, context);
      if (program.commands.some((command) => command.name() === firstWord)) return program;
    }
  }
  return program;
}
