import type { ComponentChildren, VNode } from 'preact';
import { Button, takeFocus } from './controls.tsx';

interface Props {
  title: string;
  /** It stands at the end of the title's line. */
  action?: ComponentChildren;
  onLeave: () => void;
  children: ComponentChildren;
}

/** A page that covers the chat. */
export function Subpage({ title, action, onLeave, children }: Props): VNode {
  return (
    <main
      class="tools-page"
      aria-label={title}
      onKeyDown={({ key, isComposing }) => key === 'Escape' && !isComposing && onLeave()}
    >
      <header class="line">
        <Button look="quiet" icon="arrow-left" label="Back to the Chat" onClick={onLeave} />
        <h1 ref={takeFocus} tabIndex={-1}>
          {title}
        </h1>
        <span class="gap" />
        {action}
      </header>
      {children}
    </main>
  );
}
