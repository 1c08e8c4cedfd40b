import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterTest } from '../support/cleanup.ts';
import { useEditor } from '../support/editor-lab.ts';
import { startMediaProvider } from '../support/media-provider.ts';
import { exited } from '../support/processes.ts';
import { listener, spokenBy, utterance } from '../support/voices.ts';

/** It plays a file, and then stays open as a microphone does. */
const RECORDER = `const fs = require('fs'), file = process.argv[1];
  fs.writeFileSync(file + '.pid', String(process.pid));
  process.stdout.write(fs.readFileSync(file));
  setTimeout(() => {}, 60000);`;

describe('voice in the editor', function () {
  this.timeout(120_000);
  const openWindow = useEditor();

  it('offers a route, refuses a remote window, dictates through a recorder that is named, and reads aloud', async () => {
    const hear = listener('Raise the total.');
    const answers = { 'POST /audio/transcriptions': hear, 'POST /audio/speech': () => utterance(0.1) };
    const provider = await startMediaProvider(answers);
    const w = await openWindow({ sharesWindow: true, replies: ['Raised. It is two.'] });
    const client = w.connect();
    await client.call('config/set', {
      key: 'providers.studio',
      value: { type: 'openai-compatible', base_url: provider.url },
    });
    await client.call('config/set', { key: 'media.speech', value: 'studio/tts-1' });
    await w.input.waitFor();
    assert.equal(await w.cardButton('Dictate').count(), 0);

    await w.command('Cairn: Dictate');
    const toast = w.toast('Set media.transcription in config.yaml');
    await toast.getByRole('button', { name: 'Pick One' }).click();
    await w.pick('studio/whisper-1');
    await w.said('This window is remote');

    const [sound, settings] = [join(w.scratch, 'voice.wav'), join(w.home, '../data/Machine/settings.json')];
    writeFileSync(sound, utterance(1, 0, 48_000, 2));
    const recorder = [process.execPath, '-e', RECORDER, sound];
    // The title tells when the editor has read the file.
    writeFileSync(settings, JSON.stringify({ 'cairn.recorder': recorder, 'window.title': 'With a recorder' }));
    afterTest(() => writeFileSync(settings, '{}'));
    await w.page.waitForFunction(`document.title === 'With a recorder'`);
    await w.cardButton('Dictate').click();
    await w.panel.getByRole('meter', { name: 'Microphone level' }).waitFor();
    await w.said('0:01/5:00');
    await w.page.locator('.statusbar').getByText('Listening').waitFor();
    await w.input.press('Enter');
    await exited(Number(readFileSync(`${sound}.pid`, 'utf8')));
    await w.panel.getByRole('group', { name: 'Recording' }).waitFor({ state: 'detached' });
    assert.equal(await w.input.inputValue(), 'Raise the total.');
    assert.deepEqual(hear.seconds, [1]);

    await w.input.press('Enter');
    await w.cardButton('Read Aloud').click();
    await w.panel.getByRole('group', { name: 'Reading aloud' }).waitFor({ state: 'detached' });
    assert.deepEqual(spokenBy(provider), ['Raised.', 'It is two.']);
    assert.equal(await w.panel.getByRole('alert').count(), 0);
  });
});
