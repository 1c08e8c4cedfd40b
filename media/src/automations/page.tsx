// The Automations UI, which the dashboard and the editor's view both show.
import type { VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Automation } from '../../../protocol/methods/automations.ts';
import type { AutomationsRoute } from '../../../protocol/shell.ts';
import { watchAutomations } from '../../../protocol/watch.ts';
import { Button } from '../controls.tsx';
import { DraftsOf } from '../drafts.tsx';
import { useChanges, useLoaded } from '../load.ts';
import { usePorts } from '../ports.ts';
import { Problem } from '../problem.tsx';
import { AutomationDetail } from './detail.tsx';
import { AutomationForm } from './form.tsx';
import { AutomationList } from './list.tsx';

type WithSecret = Automation & { secret?: string };

interface Props {
  route: AutomationsRoute;
  onRoute: (route: AutomationsRoute) => void;
  /** Where a new one may work, the usual folder first. */
  folders: string[];
}

export function AutomationsPage({ route, onRoute, folders }: Props): VNode {
  const { client } = usePorts();
  const { automation: id, occurrence, form } = route;
  const changes = useChanges((changed, signal) => watchAutomations(client, changed, signal));
  const { value, error } = useLoaded(
    async () => (id ? client.call('automation/get', { automationId: id }) : undefined),
    [client, id, changes],
  );
  // Its secret is kept only until the user leaves it.
  const [saved, setSaved] = useState<WithSecret>();
  const own = saved?.id === id ? saved : undefined;
  const loaded = value?.id === id ? value : undefined;
  const automation = own && own.revision > (loaded?.revision ?? 0) ? own : loaded;

  const root = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (!own) setSaved(undefined);
    // The control that had the focus is gone.
    if (document.hasFocus() && document.activeElement === document.body) root.current?.focus({ preventScroll: true });
    root.current?.scrollIntoView();
  }, [id, form]);

  function show(next: WithSecret): void {
    onRoute({ automation: next.id });
    setSaved(next);
  }

  function content(): VNode | undefined {
    if (id && !automation) return undefined;
    if (form)
      return (
        <AutomationForm
          key={id}
          {...{ automation, folders }}
          onSaved={show}
          onCancel={() => onRoute({ automation: id })}
        />
      );
    if (!automation) return <AutomationList {...{ changes, onRoute }} />;
    return (
      <AutomationDetail
        key={id}
        {...{ automation, changes }}
        sought={occurrence}
        secret={own?.secret}
        onSaved={setSaved}
        onEdit={() => onRoute({ automation: id, form: 'edit' })}
      />
    );
  }

  return (
    <div class="automations" ref={root} tabIndex={-1}>
      {id && !(form && automation) && (
        <div class="line">
          <Button look="link" icon="arrow-left" onClick={() => onRoute({})}>
            All Automations
          </Button>
        </div>
      )}
      <Problem error={error} />
      <DraftsOf place="automations">{content()}</DraftsOf>
    </div>
  );
}
