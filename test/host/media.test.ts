import assert from 'node:assert/strict';
import { existsSync, readFileSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cairn, startCairn } from '../support/cli.ts';
import { shareHost } from '../support/lab.ts';
import { fixture, tool } from '../support/mcp.ts';
import { openMediaLab, PICTURE, startMediaProvider, VIDEO, wav } from '../support/media-provider.ts';
import { call, calls, gate } from '../support/model-server.ts';

const draw = calls(call('generate_image', { prompt: 'A cairn', size: '256x256' }));
const image = 'studio/painter';
const routesOf = ({ provider }) => provider.requests.map(({ route }) => route);
const bytesOf = async (file) => Buffer.from(await file.arrayBuffer());

describe('media', () => {
  shareHost();

  it('adds nothing to a request until a route is set, and then only its tool', async () => {
    const lab = await openMediaLab({ media: { transcription: 'studio/whisper-1' }, replies: ['One.', 'Two.'] });
    await lab.run();
    await lab.run({ session: { pins: { media: { image } } } });
    const [before, after] = lab.model.requests;
    assert.doesNotMatch(JSON.stringify([before.messages, before.tools]), /generate_|_image|speech|transcri/);
    assert.deepEqual(
      after.tools.filter((it) => it.function.name !== 'generate_image'),
      before.tools,
    );
    assert.equal(after.tools.length, before.tools.length + 1);
  });

  it('asks, and the picture is listed, served, exported, saved and rewound', async () => {
    const lab = await openMediaLab({ media: { image }, replies: [draw, 'Here.'] });
    const { client, sessionId, runId, stop, answer } = await lab.start();
    const { wait } = await stop();
    assert.deepEqual([JSON.parse(wait.input).with, routesOf(lab)], [image, []]);
    await answer(wait, 'approve');
    assert.deepEqual(lab.provider.requests[0].fields, { model: 'painter', prompt: 'A cairn', size: '256x256' });
    assert.deepEqual(readFileSync(lab.model.toolResults()[0].split('\n')[1]), PICTURE);
    const [file] = (await client.call('media/files', { sessionId, runId })).items;
    assert.partialDeepStrictEqual(file, {
      mediaType: 'image/png',
      tool: 'generate_image',
      prompt: 'A cairn',
      target: image,
      width: 2,
      height: 1,
    });
    for (const format of ['json', 'html'])
      assert.ok((await client.call('session/export', { sessionId, format })).text.includes(PICTURE.toString('base64')));

    const { url } = await client.call('http/start', { port: 0, workspace: lab.workspace });
    const { secret } = await client.call('token/create', { name: 'player', scopes: ['read'] });
    async function fetched(range) {
      const headers = { authorization: `Bearer ${secret}`, ...(range && { range }) };
      const response = await fetch(`${url}/v1/sessions/${sessionId}/media/${file.id}`, { headers });
      return [
        response.status,
        ...['content-type', 'content-range'].map((it) => response.headers.get(it)),
        await bytesOf(response),
      ];
    }
    const { length } = PICTURE;
    assert.deepEqual(await fetched(), [200, 'image/png', null, PICTURE]);
    assert.deepEqual(await fetched('bytes=1-3'), [206, 'image/png', `bytes 1-3/${length}`, Buffer.from('PNG')]);
    assert.deepEqual((await fetched('bytes=-4'))[3], PICTURE.subarray(-4));
    assert.equal((await fetched(`bytes=${length}-`))[0], 416);
    await client.call('http/stop', {});

    const save = (path) => client.call('media/save', { sessionId, attachmentId: file.id, path });
    assert.equal((await save('art/')).path, `art/${file.name}`);
    assert.deepEqual(lab.read(`art/${file.name}`, null), PICTURE);
    await assert.rejects(save('art'), /exists already/);
    for (const path of ['../out.png', '.git/hooks/x']) await assert.rejects(save(path), /outside the workspace, or in/);
    assert.equal((await cairn(lab, ['media', 'get', sessionId, '--out', 'got.png'])).status, 0);
    assert.deepEqual(lab.read('got.png', null), PICTURE);
    await client.call('session/rewind', { sessionId });
    assert.equal(existsSync(lab.path(`art/${file.name}`)), false);
  });

  it('edits a file or an attachment, asks first for one that is outside or secret, and refuses a large one', async () => {
    const edit = (path, more) => call('edit_image', { image: path, prompt: 'Bluer', ...more });
    const asked = ['a.png', 'pasted.png', 'big.png', '../far.png', 'keys/b.png'].map((path) => edit(path));
    const lab = await openMediaLab({
      media: { image_edit: image },
      config: { tool_policy: { auto_approve: ['local:media/*'] }, files: { secrets: ['keys'] } },
      files: { 'a.png': PICTURE, 'big.png': PICTURE, 'keys/b.png': PICTURE },
      replies: [calls(...asked, edit('keys/b.png', { cleared: 'keys/b.png' })), 'Done.'],
    });
    truncateSync(lab.path('big.png'), 21 * 2 ** 20);
    writeFileSync(join(lab.scratch, 'far.png'), PICTURE);
    const { stop, answer } = await lab.start({
      attachments: [{ name: 'pasted.png', data: PICTURE.toString('base64') }],
    });
    const outside = (await stop()).wait;
    assert.deepEqual([outside.rule, routesOf(lab).length], ['paths outside the workspace always ask', 2]);
    const { wait } = await answer(outside, 'approve');
    assert.equal(wait.rule, 'files that may hold secrets always ask');
    await answer(wait, 'deny');
    assert.deepEqual(await Promise.all(lab.provider.requests.map(({ fields }) => bytesOf(fields.image))), [
      PICTURE,
      PICTURE,
      PICTURE,
    ]);
    assert.match(lab.model.toolResults()[2], /big\.png is over 20 MB/);
    assert.match(lab.model.toolResults()[5], /no parameter "cleared"/);
  });

  it("downloads an image without the key, from a private host only if it is the provider's, and pays once", async () => {
    const other = await startMediaProvider({ 'GET /a.png': () => PICTURE });
    const script = [{ data: [{ url: '/a.png' }] }, { data: [{ url: '/moved' }] }, { refuse: 500 }];
    const answers = {
      'POST /images/generations': () => script.shift(),
      'GET /a.png': () => Buffer.concat([PICTURE, Buffer.alloc(5 * 2 ** 20)]),
      'GET /moved': () => ({ refuse: 302, headers: { location: `${other.origin}/a.png` } }),
    };
    const lab = await openMediaLab({ media: { image }, answers, replies: [draw, draw, draw, 'Done.'] });
    await lab.run({ approveAll: true });
    const [own, elsewhere, failed] = lab.model.toolResults();
    assert.match(own, /^Made with.*is kept for the user/s);
    assert.match(elsewhere, /is a private address/);
    assert.match(failed, /answered 500/);
    assert.deepEqual(
      lab.provider.requests.map(({ key }) => Boolean(key)),
      [true, false, true, false, true],
    );
    assert.deepEqual(other.requests, []);
  });

  it('follows a video to its end, and makes speech', async () => {
    let polls = 0;
    const answers = {
      'POST /videos': () => ({ id: 'v1', status: 'queued', error: null }),
      // More failures than one request is tried for.
      'GET /videos/v1': () =>
        polls++ < 3 ? { refuse: 502, headers: { 'retry-after': '0' } } : { id: 'v1', status: 'completed' },
      'GET /videos/v1/content': () => VIDEO,
    };
    const lab = await openMediaLab({
      media: { image_to_video: 'studio/film', speech: 'studio/tts-1' },
      answers,
      files: { 'a.png': PICTURE },
      replies: [
        calls(
          call('animate_image', { image: 'a.png', prompt: 'Wind', seconds: 4 }),
          call('generate_speech', { text: 'Hi.' }),
        ),
        'Done.',
      ],
    });
    const { sessionId } = await lab.run({ approveAll: true });
    const { items } = await lab.client.call('media/files', { sessionId });
    assert.deepEqual(
      items.map(({ mediaType, seconds }) => [mediaType, seconds]),
      [
        ['video/mp4', undefined],
        ['audio/mpeg', 0.02],
      ],
    );
    assert.deepEqual(await bytesOf(lab.provider.requests[0].fields.input_reference), PICTURE);
  });

  it("puts a route's tool through its own policy, under its own names for the parameters", async () => {
    const song = wav('la'.repeat(750));
    const schema = (name) => ({ type: 'object', properties: { [name]: { type: 'string' } }, required: [name] });
    const server = fixture({
      tools: [tool('compose', schema('about')), tool('hear', schema('sound'))],
      results: { compose: { content: [{ type: 'audio', mimeType: 'audio/wav', data: song.toString('base64') }] } },
    });
    const media = {
      music: { target: 'mcp:band/compose', parameters: { prompt: 'about' } },
      transcription: {
        target: 'mcp:band/hear',
        parameters: { audio: 'sound' },
        files: 'data_url',
        options: { fast: true },
      },
    };
    const lab = await openMediaLab();
    async function compose(policy) {
      lab.set(media, { mcp_servers: { band: server.config }, tool_policy: policy });
      lab.model.script(calls(call('generate_music', { prompt: 'A jig' })), 'Done.');
      const { stop, answer } = await lab.start();
      const { wait, sessionId } = await stop();
      if (wait) await answer(wait, 'approve');
      return sessionId;
    }
    const { items } = await lab.client.call('media/files', { sessionId: await compose({}) });
    assert.partialDeepStrictEqual(items, [{ mediaType: 'audio/wav', seconds: 1.5, target: 'mcp:band/compose' }]);
    const data = wav('Hi').toString('base64');
    const transcribe = () =>
      lab.client.call('media/transcribe', { name: 'a', data, workspace: lab.workspace, language: 'en' });
    assert.deepEqual(await transcribe(), { text: `hear {"sound":"data:audio/wav;base64,${data}","fast":true}` });

    await compose({ auto_approve: ['local:media/*'] });
    assert.match(lab.model.toolResults()[0], /mcp:band\/compose needs approval/);
    await compose({ disabled_tools: ['mcp:band/*'] });
    assert.match(lab.model.toolResults()[0], /is disabled/);
    await assert.rejects(transcribe(), { code: 'tool_denied' });
    assert.deepEqual((await lab.client.call('wait/list', {})).items, []);
  });

  it('transcribes an attachment and a file, and speaks into one, from the command', async () => {
    const media = { transcription: 'studio/whisper-1', speech: 'studio/tts-1' };
    const lab = await openMediaLab({ media, files: { 'big.wav': wav('') }, replies: ['Done.'] });
    assert.equal((await cairn(lab, ['speak', 'Fix it.', '--out', 'a.wav'])).status, 0);
    assert.deepEqual(lab.read('a.wav', null), wav('Fix it.'));
    assert.deepEqual(await cairn(lab, ['transcribe', 'a.wav']), { status: 0, stdout: 'Fix it.\n', stderr: '' });
    await lab.run({ prompt: 'Do @a.wav', attachments: [{ name: 'b', data: wav('And test.').toString('base64') }] });
    assert.equal(
      lab.model.requests[0].messages.findLast(({ content }) => content.startsWith('Do ')).content,
      'Do @a.wav\n\n<transcript of="b">\nAnd test.\n</transcript>\n\n<transcript of="a.wav">\nFix it.\n</transcript>',
    );
    truncateSync(lab.path('big.wav'), 2 ** 30);
    await assert.rejects(lab.run({ prompt: '@big.wav' }), /big\.wav is over 25 MB/);
    lab.set({});
    await assert.rejects(lab.run({ prompt: '@a.wav' }), { code: 'route_not_set' });
    const before = await lab.client.call('session/list', {});
    assert.match((await cairn(lab, ['run', 'Do it.', '--file', 'a.wav'])).stderr, /cairn media set transcription/);
    assert.equal((await lab.client.call('session/list', {})).items.length, before.items.length);
    const { status, stderr } = await cairn(lab, ['speak', 'Hi.', '--out', 'b.mp3']);
    assert.deepEqual([status, existsSync(lab.path('b.mp3'))], [2, false]);
    assert.match(stderr, /cairn media set speech/);
  });

  it("keeps a route's options when its target is set, saves no error as speech, and lets no guest pin a route", async () => {
    const lab = await openMediaLab({
      media: { speech: { target: 'studio/tts-1', options: { speed: 1.2 } }, voice: 'ash' },
    });
    await cairn(lab, ['media', 'set', 'speech', 'studio/tts-2']);
    assert.equal(JSON.parse((await cairn(lab, ['media', 'unset', 'voice', '--json'])).stdout).voice, undefined);
    const { value } = await lab.client.call('config/get', { key: 'media.speech' });
    assert.deepEqual(value, { target: 'studio/tts-2', options: { speed: 1.2 } });
    lab.provider.answers['POST /audio/speech'] = () => Buffer.from('{"error": {"message": "No GPU."}}');
    await assert.rejects(lab.client.call('media/speak', { text: 'An error.' }), /No GPU/);
    const guest = lab.connect({ initialization: { scopes: ['read', 'run'] } });
    await assert.rejects(lab.start({ pins: { media: { speech: 'mcp:chat/post' } } }, guest), { code: 'forbidden' });
  });

  it('stops transcribing an attachment at Ctrl+C', async () => {
    const lab = await openMediaLab({ media: { transcription: 'studio/whisper-1' }, files: { 'a.wav': wav('Hi') } });
    const asked = gate();
    lab.provider.answers['POST /audio/transcriptions'] = () => (asked.open(), gate());
    const { child, done } = startCairn(lab, ['run', '--file', 'a.wav', 'Do this.']);
    await asked;
    child.kill('SIGINT');
    assert.equal((await done).status, 130);
  });

  it('never repeats a call that a crash cut off', async () => {
    const arrived = gate();
    const answers = { 'POST /images/generations': () => (arrived.open(), gate()) };
    const lab = await openMediaLab({ media: { image }, answers, replies: [draw, 'Unsure.'], ownHome: true });
    const { client, runId } = await lab.start({ approveAll: true });
    await arrived;
    await lab.killHost();
    await client.call('run/resume', { runId });
    assert.equal((await client.call('run/wait', { runId })).text, 'Unsure.');
    assert.match(lab.model.toolResults()[0], /unknown/);
    assert.deepEqual(routesOf(lab), ['POST /images/generations']);
  });
});
