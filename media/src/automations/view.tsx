// The page of the editor's Automations view.
import type { VNode } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';
import type { AutomationsRoute } from '../../../protocol/shell.ts';
import { usePorts } from '../ports.ts';
import { useShellContext } from '../state.ts';
import { Untrusted } from '../welcome.tsx';
import { AutomationsPage } from './page.tsx';

export function AutomationsView(): VNode | null {
  const { shell } = usePorts();
  const context = useShellContext();
  const [route, setRoute] = useState<AutomationsRoute>({});
  useLayoutEffect(() => shell.on('shell/showAutomations', setRoute), [shell]);
  if (!context) return null;
  if (!context.trusted) return <Untrusted />;
  return (
    <main>
      <AutomationsPage route={route} onRoute={setRoute} folders={context.folders ?? []} />
    </main>
  );
}
