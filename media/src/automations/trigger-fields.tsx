// When it runs, and the host's preview of that.
import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { useLoaded } from '../load.ts';
import { usePorts } from '../ports.ts';
import { Message, Problem } from '../problem.tsx';
import { DAYS, triggerOf } from './draft.ts';
import { Field, useDraft } from './fields.tsx';
import { timeOf } from './marks.tsx';

const TYPING_MS = 200;
const REPEATING = new Set(['every', 'daily', 'weekly', 'monthly']);

export function TriggerFields(): VNode {
  const { client } = usePorts();
  const [{ kind, start, count, until }] = useDraft();
  const [isBounded] = useState(Boolean(start || count || until));
  const { value, error } = useLoaded(() => client.call('automation/sources', {}), [client]);
  const sources = value?.items ?? [];
  const needs = sources.find((it) => it.kind === kind)?.needs;
  const isSchedule = REPEATING.has(kind) || kind === 'once';
  return (
    <>
      <Field name="kind" label="Trigger" options={sources.map((it) => [it.kind, it.title])} />
      <Problem error={error} />
      {needs && <Message level="warning">{needs}</Message>}
      {kind === 'weekly' && <Days />}
      <div class="pair" key={kind}>
        <OwnFields kind={kind} />
        <Field name="timeZone" label="Time zone" required suggestions={Intl.supportedValuesOf('timeZone')} />
      </div>
      <Preview isSchedule={isSchedule} />
      {REPEATING.has(kind) && (
        <details open={isBounded}>
          <summary>Start and end</summary>
          <div class="pair">
            <Field name="start" label="Start" type="datetime-local" />
            <Field name="until" label="Last day" type="date" />
            <Field name="count" label="Number of times" type="number" min={1} max={100_000} placeholder="No limit" />
          </div>
        </details>
      )}
    </>
  );
}

function OwnFields({ kind }: { kind: string }): VNode | null {
  const at = <Field name="at" label="Time of day" type="time" required />;
  switch (kind) {
    case 'every':
      return <Field name="every" label="Interval" hint="Such as 15m, 2h, 1h30m or 1d" required maxLength={20} />;
    case 'once':
      return <Field name="once" label="Date and time" type="datetime-local" required />;
    case 'daily':
    case 'weekly':
      return at;
    case 'monthly':
      return (
        <>
          <Field name="day" label="Day of the month" type="number" min={1} max={31} required />
          {at}
        </>
      );
    case 'feed':
      return (
        <>
          <Field name="url" label="Feed URL" placeholder="https://example.com/feed.xml" required maxLength={2000} />
          <Field name="poll" label="Read it every" placeholder="15m" maxLength={20} />
        </>
      );
    case 'mail':
      return (
        <>
          <Field name="mailbox" label="Mailbox" placeholder="INBOX" maxLength={200} />
          <Field name="from" label="Only from" placeholder="An address, or @domain" maxLength={200} />
          <Field name="subject" label="Only with this in the subject" maxLength={200} />
        </>
      );
    case 'files':
      return <Field name="globs" label="Files" type="lines" hint="A pattern a line, such as docs/**/*.md" required />;
    default:
      return null;
  }
}

function Days(): VNode {
  const [{ days }, change] = useDraft();
  return (
    <div class="days" role="group" aria-label="Days">
      {DAYS.map((day) => (
        <label key={day}>
          <input
            type="checkbox"
            checked={days.includes(day)}
            onChange={() => change({ days: days.includes(day) ? days.filter((it) => it !== day) : [...days, day] })}
          />
          {day}
        </label>
      ))}
    </div>
  );
}

function Preview({ isSchedule }: { isSchedule: boolean }): VNode {
  const { client } = usePorts();
  const [draft] = useDraft();
  const typed = { trigger: triggerOf(draft), timeZone: draft.timeZone };
  const [settled, setSettled] = useState({ ...typed, isSchedule });
  useEffect(() => {
    const timer = setTimeout(() => setSettled({ ...typed, isSchedule }), TYPING_MS);
    return () => clearTimeout(timer);
  }, [JSON.stringify(typed)]);
  const { value, error } = useLoaded(async () => {
    const { trigger, timeZone } = settled;
    const preview = trigger && (await client.call('automation/preview', { trigger, timeZone }));
    return preview && { ...preview, isOver: settled.isSchedule && preview.next.length === 0 };
  }, [client, settled]);

  return (
    <div class="card preview" role="status" aria-label="Preview">
      {error ? (
        <p class="trouble">{error.message}</p>
      ) : value ? (
        <>
          <b>{value.sentence}</b>
          {value.isOver && <p class="trouble">It has no time in the future.</p>}
          {value.next.map((time) => (
            <p class="hint" key={time}>
              {timeOf(time, value.timeZone)}
            </p>
          ))}
        </>
      ) : (
        <p class="hint">Complete the trigger to see when it runs.</p>
      )}
    </div>
  );
}
