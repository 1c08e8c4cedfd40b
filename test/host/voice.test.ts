import assert from 'node:assert/strict';
import { shareHost } from '../support/lab.ts';
import { mp3, mp3Frame, openMediaLab, wav } from '../support/media-provider.ts';

const media = { transcription: 'studio/whisper-1', speech: 'studio/tts-1' };
const recording = (words) => ({ name: 'note', data: wav(words).toString('base64') });
const bytesOf = ({ data }) => Buffer.from(data, 'base64');
const fieldsOf = ({ provider }, route) => provider.requests.filter((it) => it.route === route).map((it) => it.fields);

describe('voice', () => {
  shareHost();

  it('takes a route from the session, the environment or config, and from a project only once it is trusted', async () => {
    const lab = await openMediaLab({ media, files: { '.cairn/config.yaml': 'media: { image: studio/theirs }' } });
    lab.variables.CAIRN_MEDIA_SPEECH = 'studio/kokoro';
    const client = lab.connect();
    const { id: sessionId } = await client.call('session/create', { workspace: lab.workspace });
    await client.call('session/update', { sessionId, pins: { media: { music: 'nonsense', voice: 'nova' } } });
    const { items, voice } = await client.call('media/routes', { sessionId });
    assert.deepEqual(
      items.filter((it) => it.target),
      [
        { route: 'transcription', target: 'studio/whisper-1', origin: 'config' },
        { route: 'speech', target: 'studio/kokoro', origin: 'environment' },
        { route: 'music', target: 'nonsense', origin: 'session' },
      ],
    );
    assert.equal(voice, 'nova');
    assert.deepEqual(lab.provider.requests, []);
    const { hash } = await client.call('project/status', { workspace: lab.workspace });
    await client.call('project/trust', { workspace: lab.workspace, hash });
    assert.equal((await client.call('media/routes', { sessionId })).items[2].target, 'studio/theirs');

    const targets = await client.call('media/targets', { route: 'transcription' });
    assert.deepEqual(targets.items[0], { target: 'studio/whisper-1', kind: 'model', likely: true });
    await assert.rejects(client.call('config/set', { key: 'media.speech.options.speed', value: 2 }), /as a whole/);
    lab.set({});
    await assert.rejects(client.call('media/transcribe', recording('Hi')), {
      code: 'route_not_set',
      message: /media\.transcription/,
    });
    lab.set({ speech: 'tts-1' });
    await assert.rejects(client.call('media/routes', {}), /config\.yaml:\d+.*media\.speech must be provider\/model/);
  });

  it('transcribes with the key, tries again when throttled, and refuses what is no audio', async () => {
    const lab = await openMediaLab({ media });
    const transcribe = (params) => lab.client.call('media/transcribe', params);
    assert.deepEqual(await transcribe({ ...recording('Olá'), language: 'pt-BR' }), { text: 'Olá' });
    const [{ fields, key }] = lab.provider.requests;
    assert.deepEqual([fields.model, fields.language, key], ['whisper-1', 'pt', 'Bearer studio-secret']);
    await assert.rejects(transcribe({ name: 'a.wav', data: btoa('text') }), /a\.wav is not audio/);
    const script = [
      { refuse: 429, headers: { 'retry-after': '0' } },
      { refuse: 401, error: { message: 'studio-secret' } },
    ];
    lab.provider.answers['POST /audio/transcriptions'] = () => script.shift();
    await assert.rejects(transcribe(recording('Hi')), { code: 'key_refused', message: /\[key\]/ });
    assert.equal(lab.provider.requests.length, 3);
  });

  it("gives the provider's bytes, caches them by voice, and joins a long text's sentences into one file", async () => {
    const lab = await openMediaLab({ media: { speech: { target: 'studio/tts-1', options: { speed: 2 } } } });
    const speak = (params) => lab.client.call('media/speak', params);
    const first = await speak({ text: 'Hello.' });
    assert.deepEqual(first, { data: mp3('Hello.').toString('base64'), mediaType: 'audio/mpeg', cached: false });
    assert.deepEqual(await speak({ text: 'Hello.' }), { ...first, cached: true });
    await speak({ text: 'Hello.', voice: 'nova' });
    const asked = { model: 'tts-1', speed: 2, input: 'Hello.', response_format: 'mp3' };
    assert.deepEqual(fieldsOf(lab, 'POST /audio/speech'), [
      { ...asked, voice: 'alloy' },
      { ...asked, voice: 'nova' },
    ]);

    const sentences = ['One', 'Two'].map((word) => `${word}${' more'.repeat(600)}.`);
    const text = sentences.join(' ');
    assert.deepEqual(bytesOf(await speak({ text })), Buffer.concat(sentences.map(mp3Frame)));
    const joined = bytesOf(await speak({ text, format: 'wav' }));
    assert.deepEqual(
      [joined.readUInt32LE(4), joined.readUInt32LE(40), joined.toString('utf8', 44)],
      [joined.length - 8, joined.length - 44, sentences.join('')],
    );
    await assert.rejects(speak({ text, format: 'flac' }), /cannot be joined/);
  });

  it("lists a server's voices by language, falls back on its first, and offers no more than it has", async () => {
    const answers = {
      'GET /audio/voices': () => ({ voices: ['af_heart', 'ff_siwis', { id: 'amy', language: 'en_GB' }] }),
      'POST /audio/speech': ({ voice }) => (voice === 'alloy' ? { refuse: 400 } : mp3(voice)),
    };
    const { client } = await openMediaLab({ media, answers });
    const { items, offers } = await client.call('voice/list', { language: 'en' });
    assert.deepEqual([items.map((it) => it.languages), offers], [[['en-US'], ['en-GB']], []]);
    assert.deepEqual(bytesOf(await client.call('media/speak', { text: 'Hi.' })), mp3('af_heart'));
    await assert.rejects(client.call('voice/create', { name: 'Me', description: 'Warm' }), { code: 'not_offered' });
    await assert.rejects(client.call('voice/delete', { voiceId: 'amy' }), { code: 'not_offered' });
  });

  it("makes, uses, renames and deletes voices in OpenAI's way", async () => {
    const answers = {
      'POST /audio/voices': ({ name }) => ({ id: 'voice_1', name, object: 'audio.voice' }),
      'DELETE /audio/voices/voice_1': () => ({ deleted: true }),
    };
    const lab = await openMediaLab({ media: { speech: 'studio/gpt-4o-mini-tts' }, type: 'openai', answers });
    const { client } = lab;
    const recorded = { name: 'Me', recording: recording('Hi') };
    await assert.rejects(client.call('voice/create', recorded), /consent/);
    for (const _ of [1, 2]) await client.call('voice/create', { ...recorded, consent: 'cons_1', commandId: 'once' });
    const { id } = await client.call('voice/create', { name: 'Pirate', description: 'Gruff' });
    await client.call('voice/rename', { voiceId: id, name: 'Captain' });
    const custom = async () =>
      (await client.call('voice/list', {})).items.filter((it) => it.custom).map((it) => it.name);
    assert.deepEqual(await custom(), ['Me', 'Captain']);
    await assert.rejects(client.call('voice/delete', { voiceId: 'alloy' }), /only a voice that you made/);
    for (const voice of ['voice_1', id]) {
      await client.call('media/speak', { text: 'Hi.', voice });
      await client.call('voice/delete', { voiceId: voice });
    }
    const spoken = fieldsOf(lab, 'POST /audio/speech').map(({ voice, instructions }) => [voice, instructions]);
    assert.deepEqual(spoken, [
      [{ id: 'voice_1' }, undefined],
      ['alloy', 'Gruff'],
    ]);
    assert.deepEqual([await custom(), lab.provider.requests.length], [[], 4]);
  });

  for (const { maker, query, list, made, offers } of [
    {
      maker: 'mistral',
      query: '?limit=100&offset=0',
      list: { items: [{ id: 'mine', name: 'Old', user_id: 'u' }], total: 1 },
      made: { id: 'new', name: 'Me' },
      offers: ['recording', 'rename', 'delete'],
    },
    {
      maker: 'omni',
      query: '',
      list: { voices: ['mine'], uploaded_voices: [{ name: 'mine' }] },
      made: { success: true, voice: { name: 'Me' } },
      offers: ['recording', 'delete'],
    },
  ]) {
    it(`manages the voices of ${maker}`, async () => {
      const answers = {
        [`GET /audio/voices${query}`]: () => list,
        'POST /audio/voices': () => made,
        'PATCH /audio/voices/mine': () => ({}),
        'DELETE /audio/voices/mine': () => ({}),
        ...(maker === 'mistral' && { 'POST /audio/speech': () => ({ audio_data: mp3('Hi.').toString('base64') }) }),
      };
      const { client, provider } = await openMediaLab({
        media: { speech: `${maker}/tts` },
        name: maker,
        maker,
        answers,
      });
      const listed = await client.call('voice/list', {});
      assert.deepEqual([listed.items.map(({ id, custom }) => [id, custom]), listed.offers], [[['mine', true]], offers]);
      const voice = await client.call('voice/create', {
        name: 'Me',
        recording: recording('Hi'),
        consent: 'c',
        description: 'Warm',
      });
      assert.deepEqual([voice.name, voice.custom], ['Me', true]);
      assert.deepEqual(bytesOf(await client.call('media/speak', { text: 'Hi.' })), mp3('Hi.'));
      const renamed = await client.call('voice/rename', { voiceId: 'mine', name: 'New' }).catch((error) => error);
      assert.equal(renamed.code ?? renamed.name, offers.includes('rename') ? 'New' : 'not_offered');
      await client.call('voice/delete', { voiceId: 'mine' });
      assert.equal(provider.requests.at(-1).route, 'DELETE /audio/voices/mine');
    });
  }
});
