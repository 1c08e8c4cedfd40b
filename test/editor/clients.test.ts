import assert from 'node:assert/strict';
import { openAcpx } from '../support/acpx.ts';
import { useEditor } from '../support/editor-lab.ts';
import { calls, edit } from '../support/model-server.ts';
import { needs } from '../support/programs.ts';
import { startPython } from '../support/python.ts';
import { openChat } from '../support/tmux.ts';

describe('one session, and every client', function () {
  this.timeout(180_000);
  needs('tmux', 'python3');
  const openWindow = useEditor();

  it('takes a prompt and an approval from each of VS Code, the terminal, Python and acpx', async () => {
    const w = await openWindow({ sharesWindow: true, files: { 'turns.txt': 'start\n' } });
    const lab = { ...w, variables: { ...w.variables, CAIRN_HOME: w.home } };
    const turn = (word) => w.model.script(calls(edit('turns.txt', 'start', `start ${word}`)), `Done with ${word}.`);

    turn('one');
    await w.send('From the editor.');
    await w.line('modified', 'start one').waitFor();
    const [{ id }] = (await w.connect().call('session/list', {})).items;
    const terminal = await openChat(lab, `--session ${id}`);
    await terminal.shows('Approve?');
    terminal.type('y');
    await Promise.all([w.said('Done with one.'), terminal.shows('Done with one.')]);
    await w.line('modified', 'start one').waitFor({ state: 'hidden' });

    turn('two');
    terminal.type('From the terminal.');
    await w.cardButton('Accept').waitFor();
    assert.equal((await startPython(lab, ['--session', id], { input: 'y\n' }).done).stdout, 'Done with two.\n');

    turn('three');
    const python = startPython(lab, ['--session', id, 'From Python.'], { keepStdin: true });
    await python.printed('Approve?');
    const acpx = await openAcpx(lab).open(id);
    assert.match((await acpx.prompt('/attach', { approve: true })).text, /Done with three\./);
    python.child.stdin.end('n\n'); // Too late: the first answer has won.
    assert.equal((await python.done).stdout, 'Done with three.\n');

    w.model.script('Nothing to do.');
    assert.equal((await acpx.prompt('From acpx.')).text, 'Nothing to do.');

    turn('four');
    terminal.type('For the editor to approve.');
    await w.cardButton('Accept').click();
    await terminal.shows(/From the editor[^]*From Python[^]*From acpx[^]*Done with four/);
    for (const text of ['From the terminal.', 'From Python.', 'From acpx.', 'Done with four.']) await w.said(text);
    assert.equal(w.read('turns.txt'), 'start four three two one\n');
    assert.equal((await w.connect().call('session/list', {})).items.length, 1);
  });
});
