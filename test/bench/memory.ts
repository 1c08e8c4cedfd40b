// How long a search of 100,000 memories takes, and how long a streaming run waits meanwhile. Run it with `npm run bench`.
import { setTimeout as delay } from 'node:timers/promises';
import { followSession } from '../../protocol/follow.ts';
import { archiveOf, linesOf } from '../support/archive.ts';
import { mochaHooks } from '../support/cleanup.ts';
import { openLab } from '../support/lab.ts';
import { median } from '../support/median.ts';
import { chunk } from '../support/model-server.ts';
import { serveHttp } from '../support/vector-servers.ts';

const COUNT = Number(process.env.MEMORIES ?? 100_000);
const ROUNDS = 15;
const VECTOR_SIZE = 384;
const DELTA_MS = 10;

let seed = 1;
const random = () => (seed = (seed * 48_271) % 2_147_483_647) / 2_147_483_647;
/** From 17,576, with the skew of a language: the first is in most memories. */
const wordAt = (rank) =>
  `w${[1, 26, 676].map((unit) => String.fromCharCode(97 + (Math.floor(rank / unit) % 26))).join('')}x`;
const sentence = (length) => Array.from({ length }, () => wordAt(Math.floor(17_576 ** random()) - 1)).join(' ');

/** The model sends the time of each delta as its text, so the client can tell how late it came. */
let delays = [];
const origin = await serveHttp(({ path, body }, response) => {
  const vector = () => ({ embedding: Array.from({ length: VECTOR_SIZE }, () => Math.round(random() * 200 - 100)) });
  if (path.endsWith('/embeddings')) return [200, { data: body.input.map(vector) }];
  if (!path.endsWith('/completions')) return [404, {}];
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  const timer = setInterval(() => response.write(chunk({ content: `${performance.now().toFixed(1)} ` })), DELTA_MS);
  return void response.on('close', () => clearInterval(timer));
});

async function measure(name, rounds, task) {
  await delay(200);
  delays = [];
  const times = [];
  for (let round = 0; round < rounds; round++) {
    const began = performance.now();
    await task();
    times.push(performance.now() - began);
  }
  await delay(100);
  const late = `${median(delays).toFixed(0)} ms, at worst ${Math.max(...delays).toFixed(0)} ms`;
  console.log(`${name.padEnd(28)} ${median(times).toFixed(0).padStart(6)} ms; text arrives after ${late}`);
}

try {
  const providers = { local: { type: 'openai-compatible', base_url: `${origin}/v1` } };
  const lab = await openLab({ config: { providers } });
  const archive = archiveOf(lab.connect(), lab.workspace);
  const text = linesOf(Array.from({ length: COUNT }, () => sentence(20)));
  const { client, sessionId } = await lab.start();
  const following = followSession(client, sessionId, {
    view(_, patches = []) {
      for (const patch of patches) if (patch.field === 'text') delays.push(performance.now() - parseFloat(patch.text));
    },
    error: console.error,
  });
  await following.ready;

  console.log(`${COUNT} memories of 20 words, while a run streams:`);
  await measure('nothing', 1, () => delay(2000));
  await measure('import', 1, () => archive.call('import', { text }));
  await measure('first search', 1, () => archive.find(wordAt(300)));
  await measure('a rare word', ROUNDS, () => archive.find(wordAt(15_000)));
  await measure('a word that most hold', ROUNDS, () => archive.find(wordAt(0)));
  await measure('eight words', ROUNDS, () => archive.find(sentence(8)));
  lab.configure({ providers, memory: { embedding_model: 'local/random', score_threshold: 0 } });
  await measure('storing vectors', 1, async () => {
    while ((await archive.call('status', { index: true })).embeddings.working) await delay(1000);
  });
  await measure('first search with vectors', 1, () => archive.find(sentence(8)));
  await measure('eight words with vectors', ROUNDS, () => archive.find(sentence(8)));
  following.stop();
} finally {
  await mochaHooks.afterEach();
}
