// The only wiring. It has no globals, signal handlers or exits: the daemon and tests supply those.
import { mkdirSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import type { Duplex } from 'node:stream';
import type { AgentParts } from './agent/active-run.ts';
import { KnownWindows } from './agent/context/budget.ts';
import { recover } from './agent/recovery.ts';
import { Runner } from './agent/runner.ts';
import { Toolbox } from './agent/toolbox.ts';
import { agentHandlers } from './api/agents.ts';
import { askingHandlers } from './api/asking.ts';
import { branchingHandlers } from './api/branching.ts';
import { changeHandlers } from './api/changes.ts';
import { commandHandlers } from './api/commands.ts';
import { configHandlers } from './api/config.ts';
import { serveConnection, type ConnectionParts } from './api/connection.ts';
import { contextHandlers } from './api/context.ts';
import { deletingHandlers, expireSessions } from './api/deleting.ts';
import { connectDirectly } from './api/direct.ts';
import { fileHandlers } from './api/files.ts';
import { findingHandlers } from './api/finding.ts';
import type { Handlers, Visitor } from './api/handler.ts';
import { hostHandlers } from './api/host.ts';
import { inboxHandlers } from './api/inbox.ts';
import { Lifetime } from './api/lifetime.ts';
import { modelHandlers } from './api/models.ts';
import { processHandlers } from './api/processes.ts';
import { projectHandlers } from './api/projects.ts';
import { runHandlers } from './api/runs.ts';
import { sendingHandlers } from './api/sending.ts';
import { sessionHandlers } from './api/sessions.ts';
import { waitHandlers } from './api/waits.ts';
import { Windows } from './api/windows.ts';
import { Checkpoints } from './checkpoints/checkpoints.ts';
import { systemClock } from './clock.ts';
import { ConfigFiles } from './config/load.ts';
import { createAutomations, type Automations } from './features/automations/index.ts';
import { agentMemory } from './features/memory/agent-memory.ts';
import { Archive } from './features/memory/archive/archive.ts';
import { archiveHandlers } from './features/memory/archive/handlers.ts';
import { blockHandlers } from './features/memory/handlers.ts';
import { memoryFeature } from './features/memory/index.ts';
import { Memory } from './features/memory/memory.ts';
import { memoryTools } from './features/memory/tools.ts';
import { watched } from './features/memory/watching.ts';
import { hooksFeature } from './features/hooks/index.ts';
import { httpHandlers } from './features/http/handlers.ts';
import { HttpListener } from './features/http/listener.ts';
import { Tokens } from './features/http/tokens.ts';
import { instructionsFeature } from './features/instructions/index.ts';
import { commitHandlers } from './features/commits/index.ts';
import { createLending } from './features/lending/index.ts';
import { createMcp, SEARCH_TOOL } from './features/mcp/index.ts';
import { createMedia, type Media } from './features/media/index.ts';
import { TOOL_IDS } from './features/media/routes.ts';
import { createPlugins } from './features/plugins/index.ts';
import { promptsFeature } from './features/prompts/index.ts';
import { directStage, registryHandlers } from './features/registry/index.ts';
import { createReplaying, type Replaying } from './features/replay/index.ts';
import { agentFileHandlers } from './features/sharing/agent-files.ts';
import { sharingHandlers } from './features/sharing/index.ts';
import { dropExpiredLinks, linkHandlers } from './features/sharing/links.ts';
import { SKILL_TOOL, skillsFeature } from './features/skills/index.ts';
import { createSubagents } from './features/subagents/index.ts';
import { createWorkflows, type Workflows } from './features/workflows/index.ts';
import { worktreeHandlers } from './features/worktrees/index.ts';
import { worktreeStage } from './features/worktrees/stage.ts';
import type { Host, HostOptions } from './host-options.ts';
import { openLedger } from './ledger/ledger.ts';
import { ModelLenders } from './models/lenders.ts';
import { keyVariables, openModel } from './models/open.ts';
import { builtInTools } from './tools/index.ts';
import { Feed } from './view/feed.ts';
import { Background } from './workspace/background.ts';
import { Sandbox } from './workspace/sandbox.ts';
import { Supervisor } from './workspace/supervisor.ts';

const SWEEP_MS = 9 * 60 * 1000;
const EXPIRY_MS = 60 * 60 * 1000;

export function createHost(options: HostOptions): Host {
  mkdirSync(options.home, { recursive: true, mode: 0o700 });
  const home = realpathSync.native(options.home);
  const ledger = openLedger(join(home, 'cairn.db'));
  const feed: Feed = new Feed(ledger, (id) => ({
    background: background.running(id),
    undone: memory.writes.undoneIn(id),
    workflow: workflows.progressIn(id),
  }));
  const windows = new Windows();
  const lenders = new ModelLenders();
  const archive = new Archive(ledger.db, home, options.log);
  const memory = new Memory(ledger, archive);
  const subagents = createSubagents(ledger, (root) => configFiles.load(root));
  const tools = [...builtInTools, subagents.tool, ...memoryTools(memory)];
  const configFiles: ConfigFiles = new ConfigFiles(options.home, {
    toolIds: [...tools.map(({ id }) => id), SKILL_TOOL, SEARCH_TOOL, ...Object.values(TOOL_IDS)],
    trustedHash: (workspace) => ledger.trust.hashOf(workspace),
  });
  const supervisor = new Supervisor(ledger.processes);
  const background = new Background(supervisor, (sessionId) => feed.stateChanged(sessionId));
  const lending = createLending({ ledger, configFiles }, () => parts.toolbox);
  const mcp = createMcp(() => parts, options.version);
  const plugins = createPlugins(() => parts, options);
  const media: Media = createMedia(home, () => ({
    parts,
    runner,
    connect: (visitor) => connectDirectly(connections, visitor),
  }));
  const workflows: Workflows = createWorkflows(ledger, () => ({ parts, runner, hold: () => lifetime.hold() }));
  const automations: Automations = createAutomations(() => ({
    parts,
    runner,
    clock: options.clock ?? systemClock,
    environment: options.environment,
    hold: () => lifetime.hold(),
    connect: (visitor) => connectDirectly(connections, visitor),
    workflow: (name, need) => workflows.leaderOf(name, need),
    isServingHttp: () => http.url !== undefined,
  }));
  const parts: AgentParts = {
    home,
    log: options.log,
    ledger,
    feed,
    configFiles,
    supervisor,
    sandbox: new Sandbox(),
    background,
    checkpoints: new Checkpoints(home, ledger),
    toolbox: new Toolbox(tools),
    features: [
      instructionsFeature(home),
      promptsFeature(home),
      skillsFeature(home, ledger),
      memoryFeature(memory, configFiles),
      workflows,
      automations,
      subagents,
      hooksFeature,
      media,
      lending,
      plugins,
      mcp,
    ],
    knownWindows: new KnownWindows(),
    buffersOf: (window) => windows.buffersOf(window),
    stageOf: (run) => replaying.stageOf(run) ?? workflows.stageOf(run) ?? worktreeStage(run) ?? directStage(run),
    keyVariables,
    openModel: (opening) => openModel({ ...opening, lenders }),
  };

  const lifetime = new Lifetime(options.idleMs, () => runner.running);
  const runner: Runner = new Runner(parts, () => lifetime.review());
  const replaying: Replaying = createReplaying(parts, runner);
  const tokens = new Tokens(ledger.db);
  const http: HttpListener = new HttpListener(options, {
    db: ledger.db,
    tokens,
    configFiles,
    hold: () => lifetime.hold(),
    connect: (visitor) => connectDirectly(connections, visitor),
    accept,
  });
  const sharing = sharingHandlers(parts);
  const configChanged = (): void => parts.features.forEach((feature) => feature.configChanged?.());
  const handlers: Handlers = {
    ...hostHandlers(options, lifetime, windows, http),
    ...httpHandlers(http, tokens),
    ...sessionHandlers(parts),
    ...findingHandlers(ledger, feed),
    ...branchingHandlers(parts, runner),
    ...deletingHandlers(parts, runner),
    ...changeHandlers(parts, runner),
    ...fileHandlers(parts),
    ...runHandlers(parts, runner),
    ...sendingHandlers(parts, runner),
    ...commandHandlers(parts),
    ...contextHandlers(parts, runner),
    ...waitHandlers(parts, runner),
    ...agentHandlers(parts),
    ...registryHandlers(parts, runner),
    ...lending.handlers,
    ...mcp.handlers,
    ...plugins.handlers,
    ...media.handlers,
    ...modelHandlers({ home: options.home, configFiles, lenders }),
    ...askingHandlers({ home, configFiles, lenders, openLocalModel: (...local) => archive.openLocalModel(...local) }),
    ...processHandlers(ledger, background),
    ...configHandlers(options.home, configFiles, configChanged),
    ...projectHandlers(ledger.trust, configFiles, configChanged),
    ...worktreeHandlers(parts, runner),
    ...commitHandlers(parts),
    ...sharing,
    ...linkHandlers(ledger, sharing, (path) => http.linkTo(path)),
    ...agentFileHandlers(parts, agentMemory(memory)),
    ...replaying.handlers,
    ...workflows.handlers,
    ...automations.handlers,
    ...inboxHandlers(ledger),
    ...blockHandlers(parts, memory),
    ...watched(memory, archiveHandlers(parts, archive)),
  };

  const { closing } = lifetime;
  const connections: ConnectionParts = { options, handlers, feed, windows, closing };

  function accept(stream: Duplex, visitor?: Visitor): void {
    if (!lifetime.admit(stream)) return void stream.destroy();
    stream.on('error', (error) => options.log.warn(`A connection failed: ${error.message}`));
    void recovered.then(() => stream.destroyed || serveConnection(stream, connections, visitor));
  }

  // No run goes on while a command of the last host may still be changing files.
  const recovered = recover(parts)
    .then(() => automations.resume())
    .catch((error: unknown) => options.log.error('Recovery failed', error));
  http.resume(recovered);
  workflows.resume();
  const expire = (): Promise<void> =>
    expireSessions(parts)
      .then(() => replaying.tidy())
      .then(() => dropExpiredLinks(ledger))
      .catch((error: unknown) => options.log.error('Sessions could not be expired', error));
  let expiring = expire();
  const expiry = setInterval(() => void (expiring = expire()), EXPIRY_MS).unref();
  // Not at once: the first prompt's snapshot would wait behind it.
  const sweep = (): void =>
    void parts.checkpoints
      .sweep()
      .catch((error: unknown) => options.log.error('Checkpoints could not be swept', error));
  const sweeping = setInterval(sweep, SWEEP_MS).unref();
  const stopped = lifetime.due.then(async () => {
    lifetime.disconnectAll();
    clearInterval(expiry);
    clearInterval(sweeping);
    await Promise.all([recovered, expiring, http.close()]);
    await automations.stop();
    await runner.stop();
    workflows.stop();
    await Promise.all([mcp.stop(), plugins.stop()]);
    await Promise.all([supervisor.stop(), parts.checkpoints.stop(), archive.stop()]);
    ledger.db.close();
  });
  lifetime.review();

  return {
    accept: (stream) => accept(stream),
    stop() {
      lifetime.stopSoon();
      return stopped;
    },
    closing,
    stopped,
  };
}
