// The real command and host against espeak-ng and Whisper. `npm run test:live -- speech` gets Whisper.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { cairn } from '../support/cli.ts';
import { openLab } from '../support/lab.ts';

const SENTENCE = 'Please open the window and close the door.';
const HEARD = /open the window,? and close the door/i;

describe('espeak-ng and Whisper', () => {
  let server;
  let url;

  before(async () => {
    const stdio = ['ignore', 'pipe', process.env.LIVE_LOG ? 'inherit' : 'ignore'];
    server = spawn(process.env.SPEECH_PYTHON, [join(import.meta.dirname, 'speech_server.py')], { stdio });
    ({ value: url } = await createInterface(server.stdout)[Symbol.asyncIterator]().next());
    assert.ok(url, 'The speech server did not start. LIVE_LOG=1 shows why.');
  });

  after(() => server?.kill('SIGKILL'));

  it('speak a sentence and hear it, and the words arrive in a run', async () => {
    const lab = await openLab({ replies: ['Done.'] });
    const providers = {
      local: { type: 'openai-compatible', base_url: lab.model.url },
      engine: { type: 'openai-compatible', base_url: url },
    };
    lab.configure({ providers, media: { speech: 'engine/espeak-ng', transcription: 'engine/whisper-tiny' } });
    async function run(...args) {
      const { status, stdout, stderr } = await cairn(lab, args);
      assert.equal(status, 0, stderr);
      return stdout;
    }

    await run('speak', SENTENCE, '--out', 'note.wav');
    assert.match(await run('transcribe', 'note.wav', '--language', 'en'), HEARD);
    assert.equal(await run('run', 'Do what I say.', '--file', 'note.wav'), 'Done.\n');
    assert.match(JSON.stringify(lab.model.requests[0].messages.at(-1)), HEARD);
  });
});
