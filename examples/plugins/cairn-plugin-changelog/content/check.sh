grep -q '^## Unreleased' "$CAIRN_FILE" || echo 'The changelog has no "## Unreleased" section. Add one.'
