// npm run test:live [-- llama | speech]: drives the real host against real engines. The first run downloads them.
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { findProgram } from './programs.mjs';
import { install, run } from './project.mjs';

const CACHE = join(homedir(), '.cache', 'cairn', 'live');
/** Best first. The first that can be had is used. */
const MODELS = ['HuggingFaceTB/SmolLM2-1.7B-Instruct', 'HuggingFaceTB/SmolLM2-360M-Instruct'];
const CONVERTER_PACKAGES = ['gguf', 'huggingface_hub', 'ml_dtypes', 'safetensors'];

/** @returns {never} */
function fail(message) {
  console.error(message);
  process.exit(1);
}

/** A program from conda-forge, in an environment of its own. `variable` is the user's way to name another. */
function fromConda(folder, name, packages, variable) {
  const prefix = join(CACHE, folder);
  const program = process.env[variable] || join(prefix, 'bin', name);
  if (process.env[variable] || existsSync(program)) return program;
  const conda = ['micromamba', 'mamba', 'conda'].map(findProgram).find(Boolean);
  if (!conda) fail(`Install micromamba and run this again, or name ${name} with ${variable}.`);
  const args = ['create', '-y', '-q', '-p', prefix, '--override-channels', '-c', 'conda-forge', ...packages];
  return run(conda, args) ? program : fail(`${packages.join(', ')} could not be installed.`);
}

function model() {
  const fileOf = (repository) => join(CACHE, `${repository.split('/')[1]}.gguf`);
  const cached = MODELS.map(fileOf).find((file) => existsSync(file));
  if (cached) return cached;
  const folder = join(CACHE, 'python');
  const python = join(folder, 'bin', 'python');
  if (!run('python3', ['-m', 'venv', folder]) || !run(python, ['-m', 'pip', 'install', '-q', ...CONVERTER_PACKAGES])) {
    fail('Converting a model needs python3 with venv. Install it, or name a GGUF file with LIVE_MODEL.');
  }
  const fetched = MODELS.find((each) => run(python, ['test/live/fetch_model.py', each, fileOf(each)]));
  return fetched ? fileOf(fetched) : fail(`Could not get ${MODELS.join(' or ')}. Name a GGUF file with LIVE_MODEL.`);
}

/** Each gets what its suite needs, and gives the variables that name it. */
const SUITES = {
  llama() {
    const server = fromConda('llama', 'llama-server', ['llama.cpp'], 'LLAMA_SERVER');
    const file = process.env.LIVE_MODEL || model();
    console.log(`Model: ${file}`);
    return { LLAMA_SERVER: server, LIVE_MODEL: file };
  },
  speech() {
    if (!findProgram('espeak-ng')) fail('Install espeak-ng, as with "apt-get install espeak-ng", and run this again.');
    return { SPEECH_PYTHON: fromConda('whisper', 'python', ['pytorch-cpu', 'transformers'], 'SPEECH_PYTHON') };
  },
};

const given = process.argv.slice(2);
const names = Object.hasOwn(SUITES, given[0]) ? given.splice(0, 1) : Object.keys(SUITES);
const env = Object.assign({}, ...names.map((name) => SUITES[name]()));
const files = names.map((name) => `test/live/${name}.live.ts`);
const passed =
  install() &&
  run('node', ['esbuild.mjs', 'server']) &&
  run('mocha', [...files, '--timeout', '600000', ...given], { env });
process.exitCode = passed ? 0 : 1;
