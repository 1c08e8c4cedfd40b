name: draft-changelog
params: { since: { type: string, default: HEAD~10 } }
steps:
  - id: log
    tool: local:shell/run_command
    with: { command: 'git log --oneline ${params.since}..' }
  - id: draft
    prompt: 'Draft changelog entries from these commits: ${steps.log.output}'
output: ${steps.draft.text}
