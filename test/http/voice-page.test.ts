import assert from 'node:assert/strict';
import { readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { usePages } from '../support/browser.ts';
import { cairn } from '../support/cli.ts';
import { openMediaLab, startMediaProvider, PICTURE } from '../support/media-provider.ts';
import { call, calls, gate, shell } from '../support/model-server.ts';
import { temporaryFolder } from '../support/scratch.ts';
import { launchWithMicrophone, listener, spokenBy, utterance } from '../support/voices.ts';

describe('voice and media in the dashboard', function () {
  this.timeout(90_000);
  let folder;
  const openPage = usePages(() => {
    folder = temporaryFolder();
    writeFileSync(join(folder, 'voice.wav'), utterance(1, 3));
    return launchWithMicrophone(join(folder, 'voice.wav'));
  });
  after(() => folder && rmSync(folder, { recursive: true }));

  async function open(options) {
    const lab = await openMediaLab(options);
    const opened = await openPage();
    const { page, click } = opened;
    await page.addInitScript(() => {
      const { mediaDevices } = navigator;
      const ask = mediaDevices.getUserMedia.bind(mediaDevices);
      const tracks = [];
      mediaDevices.getUserMedia = (what) => ask(what).then((stream) => (tracks.push(...stream.getTracks()), stream));
      globalThis.isListening = () => tracks.some(({ readyState }) => readyState === 'live');
    });
    await page.goto((await cairn(lab, ['serve', '--port', '0', '--link'])).stdout.trim());
    return {
      ...opened,
      lab,
      choose: (name) => click(/^Voice:/).then(() => click(name, 'menuitemradio')),
      isListening: () => page.evaluate(() => globalThis.isListening()),
    };
  }

  it('dictates at the caret, and talks hands-free without a command or an approval', async () => {
    const [rest, fetchedAhead] = [gate(), gate()];
    const hear = listener({ refuse: 400, error: { message: 'Busy.' } }, 'the total', '/compact the cart');
    const speak = ({ input }) => {
      if (input === 'Second.') fetchedAhead.open();
      return utterance(input === 'First.' ? 30 : 0.1, 0, 8000);
    };
    const { lab, page, input, click, choose, see, isListening, isAccessible } = await open({
      media: { transcription: 'studio/whisper-1', speech: 'studio/tts-1' },
      answers: { 'POST /audio/transcriptions': hear, 'POST /audio/speech': speak },
      replies: [
        { text: ['**First.** Second. Third. ', rest, 'Fourth.'], calls: [call('list_files', {})] },
        { text: 'Then this.\n```\nno\n```', calls: [shell('touch made')] },
      ],
    });
    await input.fill('Raise now');
    for (let left = 3; left > 0; left--) await input.press('ArrowLeft');
    await click('Dictate');
    await page.waitForFunction(() => globalThis.document.querySelector('meter')?.value > 0.4);
    await see(/0:(?!00)\d\d\/5:00/);
    await click('Finish Recording');
    await click('Try Again');
    await page.waitForFunction(() => globalThis.message.value === 'Raise the total now');
    await click('Dictate');
    await page.getByRole('meter').waitFor();
    await input.press('Escape');
    await page.waitForFunction(() => !globalThis.isListening());

    await choose(/^Hands-Free/);
    await fetchedAhead;
    assert.deepEqual([spokenBy(lab.provider), await isListening()], [['First.', 'Second.'], false]);
    await click('Stop Speaking');
    rest.open();
    await page.getByRole('region').getByText('touch made').first().waitFor();
    await see('Answer the card by hand');
    await page.waitForFunction(() => !globalThis.document.querySelector('[aria-label="Stop Speaking"]'));
    await isAccessible();
    assert.deepEqual(spokenBy(lab.provider).slice(2), ['Then this.', 'I need your answer. Please use the card.']);
    assert.deepEqual([hear.seconds.length, await isListening()], [3, false]);
    const [system, prompt] = lab.model.requests[0].messages;
    assert.match(system.content, /Answer for the ear/);
    assert.match(JSON.stringify(prompt.content), /^"compact the cart/);
    assert.equal(await input.inputValue(), 'Raise the total now');

    await click('Stop');
    await page.waitForFunction(() => globalThis.isListening());
    await click('End Hands-Free');
    await page.waitForFunction(() => !globalThis.isListening());
  });

  it('manages voices, and shows, saves and exports what tools made', async () => {
    const voices = [
      { id: 'anne', name: 'Anne', languages: ['fr'] },
      { id: 'bob', name: 'Bob', languages: ['en'] },
    ];
    const mine = { id: 'mine', name: 'Me', user_id: 'u' };
    const { lab, page, input, click, choose, see, isAccessible } = await open({
      name: 'mistral',
      maker: 'mistral',
      media: { speech: 'mistral/voxtral' },
      config: { tool_policy: { auto_approve: ['local:media/*'] } },
      answers: {
        'GET /audio/voices?limit=100&offset=0': () => ({ items: voices, total: voices.length }),
        'POST /audio/voices': () => (voices.push(mine), mine),
        'PATCH /audio/voices/mine': ({ name }) => Object.assign(mine, { name }),
        'DELETE /audio/voices/mine': () => voices.pop(),
        'POST /audio/speech': () => ({ audio_data: utterance(1, 0, 8000).toString('base64') }),
      },
      replies: [
        calls(call('generate_image', { prompt: 'A cairn' }), call('generate_speech', { text: 'Hi.' })),
        'Made.',
      ],
    });
    const studio = await startMediaProvider();
    await lab.client.call('config/set', {
      key: 'providers.studio',
      value: { type: 'openai-compatible', base_url: studio.url },
    });
    await lab.client.call('config/set', { key: 'media.image', value: 'studio/draw' });
    const voice = async () => (await lab.client.call('media/routes', {})).voice;
    await choose(/^Voices/);
    await page.getByLabel('Language').selectOption('French');
    await page.getByRole('radio', { name: 'Bob' }).waitFor({ state: 'detached' });
    await click('Hear Anne');
    await click('New Voice');
    await page.getByLabel('Name', { exact: true }).fill('Me');
    await page.locator('.new-voice [type=file]').setInputFiles(join(folder, 'voice.wav'));
    await see('voice.wav');
    await isAccessible();
    await click('Create');
    await click('Me', 'radio');
    await click('Rename Me');
    await page.getByLabel('New name').fill('Myself');
    await click('Rename');
    await click('Delete Myself');
    assert.equal(await voice(), 'mine');
    await click('Delete');
    await page.getByRole('radio', { name: 'Myself' }).waitFor({ state: 'detached' });
    assert.equal(lab.provider.requests.find(({ route }) => route === 'POST /audio/speech').fields.voice_id, 'anne');
    await click('Back to the Chat');
    assert.equal(await page.getByRole('button', { name: 'Dictate' }).count(), 0);

    const long = join(lab.scratch, 'long.wav');
    writeFileSync(long, '');
    truncateSync(long, 26 * 2 ** 20);
    await page.locator('.composer [type=file]').setInputFiles(long);
    await see('long.wav is over 25 MB');
    await input.fill('Make them.');
    await input.press('Enter');
    await see('Made.');
    assert.equal(await voice(), undefined);
    async function showsBoth() {
      await see('2×1');
      await see('0:01 · 16 KB');
      await page.locator('audio:visible').evaluate((audio) => audio.play());
      const [download] = await Promise.all([page.waitForEvent('download'), click(/^Download .*png/)]);
      assert.deepEqual(readFileSync(await download.path()), PICTURE);
    }
    await showsBoth();
    await page.getByRole('button', { name: 'List All Media' }).first().click();
    await see('generate_image · studio/draw');
    await click(/^Save .*png in the Workspace/);
    await page.getByRole('textbox', { name: /^Path/ }).fill('art/cairn.png');
    await click('Save');
    await see('Saved as art/cairn.png');
    assert.deepEqual(readFileSync(lab.path('art/cairn.png')), PICTURE);

    const sessionId = new URLSearchParams(new URL(page.url()).hash.slice(1)).get('session');
    const exported = join(lab.scratch, 'session.html');
    writeFileSync(exported, (await lab.client.call('session/export', { sessionId, format: 'html' })).text);
    await page.goto(pathToFileURL(exported).href);
    await showsBoth();
  });
});
