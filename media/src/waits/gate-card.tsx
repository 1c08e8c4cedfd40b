// The cards that hold up the whole run.
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Gate, Wait } from '../../../protocol/resources.ts';
import { Button } from '../controls.tsx';
import { useAnswering } from './answer.ts';
import { Card, Field, Refusal, Warning } from './card.tsx';
import { KeepKeys } from './keep-keys.tsx';

interface Look {
  icon: string;
  approve: string;
  always?: string;
  /** For a gate that a reason passes. */
  words?: { open: string; label: string; placeholder: string };
  end: string;
}

const LOOKS: Record<Gate, Look> = {
  plan: {
    icon: 'checklist',
    approve: 'Carry Out, Reviewing Each Edit',
    always: 'Carry Out, Accepting Edits',
    words: { open: 'Keep Planning…', label: 'Feedback', placeholder: 'What should change in the plan?' },
    end: 'Not Now',
  },
  cost: { icon: 'credit-card', approve: 'Continue', end: 'End the Run' },
  key: { icon: 'key', approve: 'Try Again', end: 'End the Run' },
  repeats: {
    icon: 'sync',
    approve: 'Continue',
    words: { open: 'Give Advice…', label: 'Advice', placeholder: 'What should Cairn try instead?' },
    end: 'End the Run',
  },
};

export function GateCard({ wait, gate }: { wait: Wait; gate: Gate }): VNode {
  const answering = useAnswering(wait);
  const { answer, refuse, draft, busy } = answering;
  const [asked, setAsked] = useState(false);
  const { icon, approve, always, words, end } = LOOKS[gate];
  const blank = !draft.text?.trim();

  return (
    <Card icon={icon} title={wait.title}>
      <Warning wait={wait} />
      {gate === 'cost' && wait.rule && <p class="hint">Rule: {wait.rule}</p>}
      <div class={always ? 'actions stacked' : 'actions'}>
        <Button look="primary" disabled={busy} onClick={() => answer([wait], { decision: 'approve' })}>
          {approve}
        </Button>
        {always && (
          <Button disabled={busy} onClick={() => answer([wait], { decision: 'always' })}>
            {always}
          </Button>
        )}
        {!always && (
          <Button disabled={busy} onClick={() => answer([wait], { decision: 'deny' })}>
            {end}
          </Button>
        )}
      </div>
      {gate === 'key' && <KeepKeys />}
      {words && draft.text !== undefined && (
        <Field {...words} {...{ asked, answering }} onEnter={() => blank || refuse([wait])} />
      )}
      <Refusal answering={answering} />
      {words && (
        <div class="line">
          {draft.text === undefined ? (
            <Button
              look="link"
              onClick={() => {
                setAsked(true);
                draft.set('');
              }}
            >
              {words.open}
            </Button>
          ) : (
            <Button disabled={busy || blank} onClick={() => refuse([wait])}>
              Send {words.label}
            </Button>
          )}
          <span class="gap" />
          {always && (
            <Button look="link" disabled={busy} onClick={() => answer([wait], { decision: 'deny' })}>
              {end}
            </Button>
          )}
        </div>
      )}
    </Card>
  );
}
