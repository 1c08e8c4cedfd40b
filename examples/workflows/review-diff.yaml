name: review-diff
description: Review the changes since a commit, file by file, and fail on a serious finding
params:
  base: { type: string, default: HEAD, description: The commit or branch to compare with }
steps:
  - id: files
    name: List the changed files
    tool: local:shell/run_command
    with:
      command: git -c core.quotePath=false diff --name-only --relative --diff-filter=d ${params.base} --

  - id: reviews
    name: Review each file
    foreach: steps.files.stdout.lines()
    as: file
    parallel: 4
    steps:
      - id: diff
        tool: local:shell/run_command
        with:
          command: git --literal-pathspecs diff ${params.base} -- ${file}
      - id: review
        read_only: true
        prompt: |
          Review this change to ${file}. Read the code around it as far as you need.
          Report only faults that the change brings: wrong results, lost data, security holes, missing tests.
          A finding is serious if it must not be merged. With none, give an empty list.

          ${steps.diff.text}
        schema:
          type: object
          required: [findings]
          properties:
            findings:
              type: array
              items:
                type: object
                required: [file, line, serious, problem]
                properties:
                  file: { type: string }
                  line: { type: integer }
                  serious: { type: boolean }
                  problem: { type: string }

  - id: verdict
    name: No finding is serious
    assert: steps.reviews.results.all(r, r.steps.review.json.findings.all(f, !f.serious))
    message: |
      ${steps.reviews.results.map(r, r.steps.review.json.findings).flatten().filter(f, f.serious)
        .map(f, f.file + ":" + string(f.line) + ": " + f.problem).join("\n")}

output:
  files: ${steps.files.stdout.lines()}
  findings: ${steps.reviews.results.map(r, r.steps.review.json.findings).flatten()}
