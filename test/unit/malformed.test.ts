import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { stringify } from 'yaml';
import { Schedule } from '../../protocol/methods/automations.ts';
import { commandsOn } from '../../server/src/config/command-files.ts';
import { parseKey, withoutSecrets } from '../../server/src/config/keys.ts';
import { ConfigFiles } from '../../server/src/config/load.ts';
import { addToUserList, setUserValue, unsetUserValue } from '../../server/src/config/save.ts';
import { sentenceOf } from '../../server/src/features/automations/sentence.ts';
import { payloadOf, readFeed } from '../../server/src/features/automations/sources/feed-items.ts';
import { zoneOf } from '../../server/src/features/automations/times.ts';
import { Timetable } from '../../server/src/features/automations/timetable.ts';
import { checkReferences } from '../../server/src/features/workflows/check-references.ts';
import { readWorkflow } from '../../server/src/features/workflows/read.ts';
import { damagedBytes, damagedFile, damagedValue, forAll, oddValue, orRefusal } from '../support/malformed.ts';
import { scratchFolder, writeFiles } from '../support/scratch.ts';
import { AGENT, CONFIG, MCP_FILE, WORKFLOW } from '../support/valid-files.ts';

const CONTEXT = { toolIds: ['local:files/read_file', 'local:files/edit_file'], trustedHash() {} };
const yaml = (value) => stringify(value, { aliasDuplicateObjects: false });

describe('malformed config', () => {
  /** With no `codes`, a mistake in the file must not keep the rest of config from loading. */
  function check(path, files, count, ...codes) {
    const home = scratchFolder({ 'config.yaml': yaml(CONFIG), 'project/a': '' });
    const configFiles = new ConfigFiles(home, CONTEXT);
    const load = () => withoutSecrets(configFiles.load(join(home, 'project')).config);
    return forAll(files, count, (file) => {
      writeFiles(home, { [path]: file });
      return codes.length > 0 ? orRefusal(load, ...codes) : load();
    });
  }

  it("is read or refused as the user's", () => check('config.yaml', damagedFile(CONFIG, yaml), 80, 'config_invalid'));
  it("is read or refused as a project's", () =>
    check('project/.cairn/config.yaml', damagedFile(CONFIG, yaml), 40, 'config_invalid'));
  it('breaks only its own agent', () => check('project/.cairn/agents/a.yaml', damagedFile(AGENT, yaml), 40));
  it("only warns in another program's list of servers", () => check('project/.mcp.json', damagedFile(MCP_FILE), 40));

  it('breaks only its own command', () => {
    const folder = scratchFolder();
    const sample = '---\ndescription: Review: closely\nargument-hint:\n  - file\n---\nReview $1.\n';
    return forAll(damagedBytes(sample), 60, (file) => {
      writeFiles(folder, { 'review.md': file });
      assert.equal(commandsOn({ folder }, folder, [])[0].name, 'review');
    });
  });

  it('is never saved, and a refused change leaves the file as it was', () => {
    const home = scratchFolder();
    const before = `# Mine\n${yaml(CONFIG).replace('allow:', 'allow: &list')}sandbox:\n`.replace(
      /deny:\n.*/,
      'deny: *list',
    );
    const keys = ['', 'model', 'commands.allow', 'commands.deny[0]', 'commands.allow[7]', 'sandbox.writable'];
    const deep = ['providers.local.provider_options.seed.a', 'providers."a.b".type', 'hooks.before_tool[0].tools'];
    const changes = fc.tuple(
      fc.constantFrom(setUserValue, unsetUserValue, (...given) => addToUserList(given[0], given[1], 'ls')),
      fc.oneof(fc.constantFrom(...keys, ...deep), damagedBytes(deep[0]).map(String)),
      oddValue,
    );
    return forAll(changes, 60, async ([change, key, value]) => {
      writeFiles(home, { 'config.yaml': before });
      const save = () => [change(home, parseKey(key), value)];
      if (await orRefusal(save, 'config_invalid', 'invalid_params')) new ConfigFiles(home, CONTEXT).load();
      else assert.equal(readFileSync(join(home, 'config.yaml'), 'utf8'), before);
      assert.deepEqual(readdirSync(home), ['config.yaml']);
    });
  });
});

describe('a malformed workflow', () => {
  function problemsOf(file) {
    const { workflow, problems, report } = readWorkflow(String(file), 'flow.yaml');
    if (workflow) checkReferences(workflow, report);
    assert.ok(workflow ?? problems.length > 0);
    return problems;
  }

  it('is read, or has problems at lines that it has', () => {
    assert.deepEqual(problemsOf(yaml(WORKFLOW)), []);
    return forAll(damagedFile(WORKFLOW, yaml), 120, (file) => {
      const lines = String(file).split(/\r\n?|\n/).length;
      for (const { line, message } of problemsOf(file)) assert.ok(line >= 1 && line <= lines && message, message);
    });
  });
});

describe('a malformed schedule', () => {
  const bounds = { start: '2027-01-31T09:00', until: '2028-02-29', count: 9 };
  const schedules = fc.constantFrom(
    { kind: 'every', every: '1h30m', ...bounds },
    { kind: 'once', at: '2027-01-31 9:00+01:00' },
    { kind: 'daily', at: '9:30 pm', ...bounds },
    { kind: 'weekly', at: '02:30', days: ['mon', 7], ...bounds },
    { kind: 'monthly', at: '09:00', day: 31, start: bounds.start },
  );
  const samples = schedules.map((schedule) => ({ schedule, zone: 'Europe/Paris' }));
  const misspelt = samples.chain((sample) =>
    fc.tuple(fc.nat(), fc.constantFrom(...'09-:T +Zd.'.split(''))).map(([at, sign]) => {
      const text = JSON.stringify(sample);
      const places = [...text.matchAll(/(?<=":"[^"]*)[^"]/g)];
      const { index } = places[at % places.length];
      return JSON.parse(text.slice(0, index) + sign + text.slice(index + 1));
    }),
  );

  it('gives times to come in their order, or is refused', () =>
    forAll(fc.oneof(damagedValue(samples), misspelt), 200, (given) => {
      const { data: schedule } = Schedule.safeParse(given?.schedule);
      if (!schedule || typeof given.zone !== 'string') return undefined;
      const now = Date.UTC(2027, 0);
      return orRefusal(() => {
        const zone = zoneOf(given.zone);
        const times = new Timetable(schedule, zone, now).upcoming(now, 3);
        assert.ok(times.every((time, at) => time > (times[at - 1] ?? now) && new Date(time).toISOString()));
        assert.doesNotMatch(sentenceOf(schedule, zone), /undefined|NaN/);
      }, 'invalid_trigger');
    }));
});

describe('a malformed feed', () => {
  const url = new URL('http://127.0.0.1/feed');
  const rss = `<?xml version="1.0"?><rss version="2.0"><channel><title>A &amp;amp; B</title><item><title>One</title>
    <guid>1</guid><link>/one</link><pubDate>Sun, 31 Jan 2027 09:00:00 GMT</pubDate><enclosure url="a.mp3"/>
    <description><![CDATA[<p>See <a href="b">this</a>.</p>]]></description></item></channel></rss>`;
  const atom = `<feed xmlns="http://www.w3.org/2005/Atom" xml:base="/a/"><title>A</title><entry><id>1</id>
    <title type="html">&lt;b>One&lt;/b></title><link href="one"/><author><name>Zoé</name></author>
    <updated>2027-01-31T09:00:00Z</updated><content type="html">&lt;img src="a"></content></entry></feed>`;
  const item = { id: '1', url: '/one', title: 'One', content_html: '<p>A</p>', date_published: '2027-01-31' };
  const json = {
    version: 'https://jsonfeed.org/version/1.1',
    title: 'A',
    items: [{ ...item, authors: [{ name: 'Z' }] }],
  };

  it('gives items with every field, or says that it is no feed', () =>
    forAll(fc.oneof(damagedBytes(rss), damagedBytes(atom), damagedFile(json)), 120, (file) => {
      let feed;
      try {
        feed = readFeed(String(file));
      } catch (error) {
        return assert.match(error.message, /^It is (a web page|not an RSS or Atom feed)/);
      }
      for (const { truncated, enclosures, ...texts } of feed.items.map((it) => payloadOf(it, feed, url))) {
        assert.deepEqual([typeof truncated, Object.keys(texts).length], ['boolean', 7]);
        for (const text of [...enclosures, ...Object.values(texts)]) assert.ok(text.isWellFormed());
      }
    }));
});
