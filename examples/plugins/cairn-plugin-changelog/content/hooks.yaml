after_tool:
  - tools: [edit_file, write_file]
    files: CHANGELOG.md
    command: sh "$CAIRN_PLUGIN/check.sh"
