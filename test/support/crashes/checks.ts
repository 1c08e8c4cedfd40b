// What must hold after each crash, and once the work is done.
import assert from 'node:assert/strict';
import { copyFileSync, existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { scratchFolder } from '../scratch.ts';
import { createdText, editedText } from './model.ts';

const upTo = (count) => Array.from({ length: count }, (_, index) => index + 1);
const linesOf = (lab, name) => lab.read(name).split('\n').filter(Boolean);
const commandsRun = (lab) => linesOf(lab, 'ran.log').map(Number);

/** It reads a copy, so that the next host finds the log as the crash left it. */
export function checkLedger(path, leastEvents = 0) {
  const copy = join(scratchFolder(), 'copy.db');
  for (const end of ['', '-wal', '-journal']) if (existsSync(path + end)) copyFileSync(path + end, copy + end);
  const db = new DatabaseSync(copy);
  try {
    const value = (sql) => Object.values(db.prepare(sql).get())[0];
    assert.equal(value('PRAGMA integrity_check'), 'ok');
    const events = value('SELECT count(*) FROM events');
    assert.ok(events >= leastEvents, `${path} has lost events.`);
    return { events, version: Number(value('PRAGMA user_version')) };
  } finally {
    db.close();
  }
}

export function checkEdited(lab, name, { tasks, replies }) {
  const finished = Math.ceil(replies.length / 2);
  const isWhole = [finished, tasks].some((edits) => lab.read(name) === editedText(edits));
  assert.ok(isWhole, `${name} is half written, or has an edit too many or too few.`);
}

/** All but linked.txt, which is written in place, and so is whole only once a host has started. */
export function checkFiles(lab, kept) {
  checkEdited(lab, 'replaced.txt', kept);
  for (const name of readdirSync(lab.folder)) {
    const task = /^(?:new|moved)-(\d+)/.exec(name)?.[1];
    if (task) assert.ok(lab.read(name) === createdText(task), `${name} is half written.`);
  }
  assert.deepEqual(commandsRun(lab), [...new Set(commandsRun(lab))], 'A command ran twice.');
  assert.deepEqual(linesOf(lab, 'hooked.log'), [...new Set(linesOf(lab, 'hooked.log'))], 'A hook ran twice.');
  assert.ok(!existsSync(lab.path('denied.log')), 'A denied command ran.');
}

/** Subscribes to the latest session, which shares the history of all the others, and gives its items. */
export async function checkKept(client, { sessions, messages, waits, answers, replies, compactions }) {
  if (sessions.length === 0) return [];
  const sessionId = sessions.at(-1);
  const { state, ...latest } = await client.call('session/subscribe', { sessionId });
  let { items, earlier } = latest;
  while (earlier) {
    const page = await client.call('session/items', { sessionId, before: earlier });
    [items, earlier] = [[...page.items, ...items], page.earlier];
  }
  const texts = [...items, ...state.pending].map(({ text }) => text);
  for (const text of [...messages, ...replies]) {
    assert.equal(texts.filter((it) => it === text).length, 1, `"${text}" is lost or doubled.`);
  }
  for (const { id, title } of state.waits) assert.ok(!waits.some((it) => it.id === id), `Open again: ${title}`);
  for (const { itemId, text } of answers) {
    const { status, output } = items.find(({ id }) => id === itemId);
    assert.ok(status === 'pending' || output.includes(text), `"${text}" is lost.`);
  }
  assert.ok(items.filter(({ kind }) => kind === 'compaction').length >= compactions, 'A compaction is lost.');
  return items;
}

export async function checkEnd(lab, client, kept) {
  const items = await checkKept(client, kept);
  const tasks = upTo(kept.tasks);
  checkFiles(lab, kept);
  checkEdited(lab, 'linked.txt', kept);

  const tools = items.filter(({ kind }) => kind === 'tool');
  assert.equal(tools.length, 8 * kept.tasks);
  const names = ['guarded.log', 'hooked.log', 'link.txt', 'linked.txt', 'notes.txt', 'ran.log', 'replaced.txt'];
  assert.deepEqual(new Set(readdirSync(lab.folder)), new Set([...names, ...tasks.map((it) => `moved-${it}.txt`)]));
  for (const { text, subject, status, output } of tools) {
    const task = /^echo (\d+) >> ran/.exec(subject)?.[1];
    // A command that was cut off may have run or not.
    if (task && status === 'interrupted') continue;
    assert.equal(status, subject.includes('denied.log') ? 'denied' : 'done', `${text} is ${status}: ${output}`);
    if (task) assert.ok(commandsRun(lab).includes(Number(task)), `${text} never ran.`);
  }
  const compactions = items.filter(({ kind }) => kind === 'compaction');
  assert.equal(compactions.length, kept.compactions, 'A compaction is doubled.');
  const listed = await client.call('session/list', { workspace: lab.workspace });
  assert.deepEqual(new Set(listed.items.map(({ id }) => id)), new Set(kept.sessions));
}
