import assert from 'node:assert/strict';
import { createHmac } from 'node:crypto';
import { eventsOf, openServer, OWNER_TOKEN, refusal, statusWith } from '../support/http.ts';
import { call, calls } from '../support/model-server.ts';

describe('automations over HTTP', () => {
  it('take a webhook by its own secret, once, and stream its news from where a reader left', async () => {
    const replies = [calls(call('notify', { message: 'Pushed.' })), 'Done.'];
    const { lab, url, send } = await openServer({ replies, config: { http: { allowed_hosts: ['tunnel.test'] } } });
    const body = { name: 'on push', task: { prompt: 'Look.' }, trigger: { kind: 'webhook' } };
    const created = await send('/v1/automations', { body });
    const { secret, webhookPath } = await created.json();
    const one = created.headers.get('location');
    const edit = () =>
      send('/v1/automations/on%20push', { method: 'PATCH', body: { retries: 0, expectedRevision: 1 } });
    assert.deepEqual([created.status, (await (await edit()).json()).retries], [201, 0]);
    assert.equal(await refusal(await edit()), '409 stale');

    const live = eventsOf((await send('/v1/inbox/events')).body);
    const { value: ready } = await live.next();
    const bytes = Buffer.concat([Buffer.from('ref=main&x='), Buffer.from([0xff])]);
    const hook = (headers, sent = bytes) => fetch(url + webhookPath, { method: 'POST', headers, body: sent });
    const signed = { 'x-hub-signature-256': `sha256=${createHmac('sha256', secret).update(bytes).digest('hex')}` };
    for (const wrong of [{}, { authorization: `Bearer ${OWNER_TOKEN}` }, { 'x-gitlab-token': secret.repeat(9) }])
      assert.equal(await refusal(await hook(wrong)), '401 unauthorized');
    assert.equal(await refusal(await hook(signed, 'another body')), '401 unauthorized');
    const bearer = { authorization: `Bearer ${secret}` };
    assert.equal(await statusWith(url + webhookPath, { ...bearer, 'content-length': 2 ** 20 + 1 }, 'POST'), 413);
    for (const [headers, status] of [
      [{ host: 'other.test' }, 403],
      [{ origin: 'https://other.test' }, 403],
      [{ host: 'tunnel.test' }, 401],
    ])
      assert.equal(await statusWith(url + webhookPath, { ...headers, 'content-length': 0 }, 'POST'), status);

    const id = 'd'.repeat(300);
    for (const [headers, accepted] of [
      [{ ...signed, 'x-github-delivery': id, 'x-github-event': 'push' }, true],
      [{ ...bearer, 'idempotency-key': id }, false],
      [{ 'x-gitlab-token': secret, 'x-gitlab-event-uuid': id }, false],
    ]) {
      const response = await hook(headers);
      assert.deepEqual([response.status, await response.json()], [202, { accepted }]);
    }
    const { value: news } = await live.next();
    assert.deepEqual(
      [ready.event, news.event, news.id, news.data.text],
      ['ready', 'entry', `${news.data.seq}`, 'Pushed.'],
    );
    assert.match(JSON.stringify(lab.model.requests[0]), /ref=main/);
    const { items } = await (await send(`${one}/occurrences?limit=5`)).json();
    assert.deepEqual(
      items.map(({ events }) => events),
      [['Webhook: push']],
    );

    const claim = async () => (await (await send(`/v1/inbox/${news.id}/claim`, { body: {} })).json()).claimed;
    assert.deepEqual([await claim(), await claim()], [true, false]);
    await send('/v1/inbox/seen', { body: { upTo: news.data.seq } });
    assert.deepEqual((await (await send('/v1/inbox?unseen=true')).json()).items, []);
    const resumed = eventsOf((await send('/v1/inbox/events?after=0', { headers: { 'last-event-id': news.id } })).body);
    assert.deepEqual([(await resumed.next()).value.id, (await resumed.next()).value.data.kind], [news.id, 'seen']);
    assert.equal(
      await refusal(await send('/v1/inbox/events', { headers: { 'last-event-id': 'x' } })),
      '422 invalid_params',
    );
    await Promise.all([live.return(), resumed.return()]);
  });
});
