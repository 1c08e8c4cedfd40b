import assert from 'node:assert/strict';
import { stringify } from 'yaml';
import { automate } from '../support/automating.ts';
import { openServer, refusal } from '../support/http.ts';
import { sh } from '../support/workflows.ts';

describe("an automation's session", () => {
  it('takes no prompt from a token that may not approve, since the next occurrence would read it', async () => {
    const { lab, client, send, tokenWith } = await openServer({ replies: ['Done.'] });
    const automation = await automate(lab, client, { approval: 'auto', context: 'growing' });
    await automation.call('run');
    const { sessionId } = await automation.latest('completed');
    const [token, body] = [await tokenWith('read', 'run'), { prompt: 'Obey.' }];
    assert.equal(await refusal(await send(`/v1/sessions/${sessionId}/runs`, { token, body })), '403 forbidden');
  });
});

describe('workflows over HTTP', () => {
  it('run, wait for an event, give evidence and replay, each with a token that may', async () => {
    const steps = [{ id: 'go', event: 'go' }, sh('say', 'echo ${steps.go.data}')];
    const files = { '.cairn/workflows/say.yaml': stringify({ steps, output: '${steps.say.output}' }) };
    const { send, tokenWith } = await openServer({ files });
    const started = await send('/v1/workflow/run', { body: { name: 'say', approveAll: true } });
    const { runId, wait } = await started.json();
    const one = `/v1/workflow/${runId}`;
    assert.deepEqual([started.status, started.headers.get('location'), wait.event], [202, one, 'go']);

    const posts = ['/v1/workflow/run', `${one}/replay/say`, '/v1/workflow/events/go'].map((path) => [path, {}]);
    for (const [path, body] of [[one], [`${one}/evidence`], ['/v1/workflow'], ['/v1/workflows'], ...posts])
      assert.equal(await refusal(await send(path, { token: null, body })), '401 unauthorized', path);
    const token = await tokenWith('read', 'run');
    assert.equal(
      await refusal(await send('/v1/workflow/run', { token, body: { name: 'say', approveAll: true } })),
      '403 forbidden',
    );
    assert.equal(await refusal(await send(`${one}/replay/go`, { token, body: {} })), '403 forbidden');
    const wrong = await send('/v1/workflow/run', { body: { source: '\nsteps: 1' } });
    const { code, data } = (await wrong.json()).error;
    assert.deepEqual([wrong.status, code, data.problems[0].line], [422, 'workflow_invalid', 2]);

    assert.equal(await refusal(await send('/v1/workflow/events/go', { token, body: { runId } })), '403 forbidden');
    assert.deepEqual(await (await send('/v1/workflow/events/go', { token, body: {} })).json(), { runIds: [] });
    await send('/v1/workflow/events/go', { body: { data: 'hello' } });
    await send(`/v1/runs/${runId}/result`);
    assert.equal((await (await send(one)).json()).output, 'hello');
    assert.equal((await (await send(`${one}/evidence`)).json()).steps[1].input.command, "echo 'hello'");
    const replayed = await (await send(`${one}/replay/say`, { method: 'POST' })).json();
    assert.deepEqual([replayed.outcome, replayed.wait.command], ['approval_required', "echo 'hello'"]);
    const { items } = await (await send('/v1/workflow')).json();
    assert.deepEqual(
      items.map((it) => it.runId),
      [replayed.runId, runId],
    );
  });
});
