name: release-notes
description: Write release notes from the commits since a tag
params:
  since: { type: string, description: The tag or commit of the last release }
  file: { type: string, default: RELEASE_NOTES.md, description: Where the notes go }
steps:
  - id: log
    name: Read the commits
    tool: local:shell/run_command
    with:
      command: git log --no-merges --format='- %s%n%w(0,2,2)%b' ${params.since}..HEAD --

  - id: any
    name: There is something to release
    assert: steps.log.output != ""
    message: There are no commits since ${params.since}.

  - id: notes
    name: Write the notes
    read_only: true
    prompt: |
      Write release notes in Markdown from these commits, for the people who use this project.
      Put breaking changes first, then what is new, then what is fixed. Leave out what users cannot notice,
      and claim nothing that the commits or the code do not show.

      ${steps.log.output}

  - id: save
    name: Save them, after your review
    tool: local:files/write_file
    with:
      path: ${params.file}
      content: |
        ${steps.notes.text}

output: ${steps.notes.text}
