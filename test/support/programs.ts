import { EMBEDDING_MODEL, findProgram, INSTALL_COMMAND, OLD_NODE, PYTHON_OPENAI } from '../../scripts/programs.mjs';

export { EMBEDDING_MODEL, findProgram, OLD_NODE, PYTHON_OPENAI };

/** Call it first in a `describe`: the suite is skipped when a program is missing, or fails under CAIRN_NO_SKIP=1. */
export function needs(...names) {
  before(function () {
    const missing = names.filter((name) => !findProgram(name));
    if (missing.length === 0) return;
    if (process.env.CAIRN_NO_SKIP === '1') throw new Error(`Missing ${missing.join(', ')}. Run: ${INSTALL_COMMAND}`);
    this.skip();
  });
}
