// Imports point one way. docs/architecture.md gives the reasons.
const rule = (name, from, to) => ({ name, severity: 'error', from, to });
const OURS = '^(protocol|server|client|media)/';

module.exports = {
  forbidden: [
    rule('no-cycles', {}, { circular: true }),
    rule('no-unresolved-imports', {}, { couldNotResolve: true, pathNot: '^vscode$' }),
    rule('protocol-imports-zod-alone', { path: '^protocol/' }, { pathNot: '^protocol/|node_modules/zod/' }),
    rule('media-knows-only-protocol', { path: '^media/' }, { path: OURS, pathNot: '^(media|protocol)/' }),
    rule(
      'gateways-know-only-protocol',
      { path: '^server/src/gateways/' },
      { path: OURS, pathNot: '^(server/src/gateways|protocol)/' },
    ),
    rule(
      'client-knows-only-protocol-and-connect',
      { path: '^client/' },
      { path: OURS, pathNot: '^(client|protocol)/|^server/src/daemon/(choice|connect)\\.ts$' },
    ),
    rule(
      'cli-knows-only-protocol-daemon-doctor-and-gateways',
      { path: '^server/src/cli/' },
      { path: OURS, pathNot: '^(protocol|server/src/(cli|daemon|doctor|gateways|fleet))/' },
    ),
    rule(
      'fleet-knows-only-protocol-and-daemon',
      { path: '^server/src/fleet/' },
      { path: OURS, pathNot: '^(protocol|server/src/(fleet|daemon))/' },
    ),
    rule(
      'fleet-is-bundled-apart',
      { pathNot: '^server/src/fleet/' },
      { path: '^server/src/fleet/|node_modules/pg-boss/', dependencyTypesNot: ['type-only'] },
    ),
    rule(
      'library-knows-only-protocol-and-daemon',
      { path: '^server/src/sdk/' },
      { path: OURS, pathNot: '^(protocol|server/src/(sdk|daemon))/|^server/src/config/agents\\.ts$' },
    ),
    rule(
      'set-up-scripts-run-on-bare-node-20',
      { path: '^scripts/[^/]+\\.mjs$' },
      { pathNot: '^scripts/[^/]+\\.mjs$', dependencyTypesNot: ['core'] },
    ),
    rule('server-knows-no-ui', { path: '^server/' }, { path: '^(client|media)/' }),
    rule('only-client-imports-vscode', { pathNot: '^client/' }, { path: '^vscode$|node_modules/@types/vscode/' }),
    rule(
      'agent-knows-no-tool-provider-or-feature',
      { path: '^server/src/agent/' },
      {
        path: '^server/src/(tools|features|api|models)/|node_modules/@ai-sdk/(?!provider/)',
        pathNot: '^server/src/models/(model|tokens)\\.ts$',
      },
    ),
    rule('ledger-knows-no-feature', { path: '^server/src/ledger/' }, { path: '^server/src/features/' }),
    rule(
      'features-are-independent',
      { path: '^server/src/features/([^/]+)/' },
      { path: '^server/src/features/', pathNot: '^server/src/features/$1/' },
    ),
  ],
  options: {
    doNotFollow: { path: 'node_modules' },
    tsPreCompilationDeps: true,
    preserveSymlinks: true,
    enhancedResolveOptions: {
      exportsFields: ['exports'],
      conditionNames: ['import', 'require', 'node', 'default', 'types'],
    },
  },
};
