name: fix-tests
description: Run the tests, and have an agent fix them until they pass
params:
  command: { type: string, default: npm test, description: What runs the tests }
steps:
  - id: first
    name: Run the tests
    tool: local:shell/run_command
    with:
      # A reference is one word, so a whole command line goes to a shell of its own.
      command: sh -c ${params.command}
    timeout: 15m
    on_error: continue

  - id: repair
    name: Fix and check, up to three times
    when: steps.first.status == "failed"
    retry: { times: 2, delay: 0s }
    steps:
      - id: fix
        name: Fix the cause
        prompt: |
          The tests of this project fail. They are run with: ${params.command}

          Find the cause and fix it. Change a test only if the test itself is wrong, and never skip or delete one.
          An earlier try may have changed some files already. End with two sentences: the cause, and the fix.

          The first run printed:
          ${steps.first.text}
        timeout: 20m
      - id: again
        name: Run the tests again
        tool: local:shell/run_command
        with:
          command: sh -c ${params.command}
        timeout: 15m

output: '${steps.repair.status == "skipped" ? "The tests pass already." : "The tests pass now. " + steps.fix.text}'
