import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { Agent } from 'cairn';
import { shareHost } from '../support/lab.ts';
import { openLibrary } from '../support/library.ts';
import { call, calls, gate, read, write } from '../support/model-server.ts';

describe('an agent of the library', () => {
  shareHost();

  it("gives the command line's outcomes, and goes on from a wait", async () => {
    const lab = await openLibrary({ files: { 'a.txt': 'a' } });
    const agent = lab.agent({ maxSteps: 2 });
    const once = (options, ...replies) => (lab.model.script(...replies), agent.runOnce('Go.', options));
    const brief = ({ outcome, exitCode, text, error }) => [outcome, exitCode, error?.message ?? text];

    const asked = await once({}, calls(call('ask_user', { question: 'Which?' })), calls(write('b.txt', 'b')), 'Done.');
    assert.deepEqual(brief(asked), ['clarification_required', 4, '']);
    const held = await agent.answer(asked.wait, 'The second.');
    assert.deepEqual(brief(held), ['approval_required', 3, '']);
    await assert.rejects(agent.answer(held.wait, 'no'), /takes true, false/);
    assert.equal(existsSync(lab.path('b.txt')), false);
    assert.deepEqual(brief(await agent.answer(held.wait, true)), ['completed', 0, 'Done.']);
    assert.equal(lab.read('b.txt'), 'b');

    assert.deepEqual(brief(await once({}, ...Array(3).fill(calls(read('a.txt'))))), [
      'failed',
      1,
      "Stopped after 2 rounds of tool calls. Send a prompt to go on, or raise the agent's max_steps.",
    ]);
    await assert.rejects(once({}, { status: 401, raw: ['{}'] }), { name: 'CairnError', code: 'key_refused' });

    const stop = new AbortController();
    const onApproval = () => (stop.abort(), gate());
    const cancelled = await once({ signal: stop.signal, onApproval }, calls(write('c.txt', 'c')));
    assert.deepEqual(brief(cancelled), ['cancelled', 130, '']);
    assert.deepEqual(brief(await once({ timeoutSeconds: 0.1 }, { text: [gate()] })), ['timed_out', 124, '']);
  });

  it('takes chats in turn, and throws for one that stops short', async () => {
    const lab = await openLibrary({ replies: [calls(write('a.txt', 'a')), 'Second.', 'Third.'] });
    const agent = lab.agent();
    const [first, ...rest] = await Promise.allSettled(['1', '2', '3'].map((prompt) => agent.chat(prompt)));
    assert.deepEqual([first.reason.name, first.reason.result.outcome], ['RunError', 'approval_required']);
    assert.deepEqual(
      rest.map(({ value }) => value),
      ['Second.', 'Third.'],
    );
    assert.deepEqual(
      (await agent.getHistory({ limit: 2 })).map(({ text }) => text),
      ['3', 'Third.'],
    );
  });

  it('streams while the model writes, and cancels when the reader leaves', async () => {
    const lab = await openLibrary({ replies: [{ text: ['One', gate()] }, { status: 400, raw: ['{}'] }] });
    const agent = lab.agent();
    for await (const event of agent.chat('Count.', { stream: true })) if (event.text === 'One') break;
    await lab.model.requests[0].closed;
    assert.equal((await agent.getHistory()).at(-1).code, 'cancelled');

    const types = [];
    await assert.rejects(
      async () => {
        for await (const { type } of agent.chat('Again.', { stream: true })) types.push(type);
      },
      { name: 'RunError', code: 'model_failed' },
    );
    assert.deepEqual(types, ['run', 'notice', 'result']);
  });

  it('names a wrong option as it was written, and a wrong line of YAML', async () => {
    const files = {
      'typo.yaml': 'model: local/mock\n\nmax_step: 3\n',
      'block.yaml': 'blocks:\n  - name: a\n    size: big\n',
      'tool.yaml': 'tools:\n  - search\n  - read_fil\n',
      'empty.yaml': '# To do\n',
      'saved.yaml': '\uFEFF# Mine\r\n\r\nmodel: local/other\r\nmax_tokens: 70\r\ntemperature: 1\r\n',
    };
    const lab = await openLibrary({ files, replies: ['Hello.'] });
    for (const { message, ...options } of [
      { maxToken: 5, message: 'unknown key "maxToken". Did you mean "maxTokens"?' },
      { blocks: [{ name: 'a', summaryTokenLimit: 0 }], message: 'blocks[0].summaryTokenLimit must be at least 1.' },
      { id: '', message: 'id must not be blank.' },
    ]) {
      await assert.rejects(lab.agent(options).chat('Hi.'), { message: `In the agent's options, ${message}` });
    }
    for (const [name, message] of [
      ['typo.yaml', /typo\.yaml:3: unknown key "max_step"\. Did you mean "max_steps"\?$/],
      ['block.yaml', /block\.yaml:3: blocks\[0\]\.size must be a number\.$/],
      ['tool.yaml', /tool\.yaml:3: "read_fil" matches no tool\. Did you mean "local:files\/read_file"\?/],
      ['empty.yaml', /empty\.yaml:1: the file is empty/],
      ['none.yaml', /There is no file .*none\.yaml/],
    ]) {
      await assert.rejects(Agent.fromYaml(lab.path(name), lab.where), message);
    }
    const agent = await lab.keep(Agent.fromYaml(lab.path('saved.yaml'), { ...lab.where, temperature: 0 }));
    await agent.chat('Hi.');
    const [{ model, max_tokens: maxTokens, temperature }] = lab.model.requests;
    assert.deepEqual([agent.id, model, maxTokens, temperature], ['saved', 'other', 70, 0]);
  });
});
