import type { VNode } from 'preact';
import { useRef, useState } from 'preact/hooks';
import { Button, Icon, takeFocus } from './controls.tsx';

export interface Choice<T> {
  value: T;
  name: string;
  meaning?: string;
  /** Marks one that is of another kind than the rest. */
  tag?: string;
}

interface Props<T> {
  label: string;
  choices: Choice<T>[];
  current: T;
  /** What the button says, if not the current choice's name. */
  face?: string;
  /** It stands before the button's text. */
  icon?: string;
  onOpen?: () => void;
  onPick: (value: T) => void;
}

/** Its menu opens over the composer, from the left edge of the row that it is in. */
export function MenuPicker<T>({ label, choices, current, face, icon, onOpen, onPick }: Props<T>): VNode {
  const [open, setOpen] = useState(false);
  const root = useRef<HTMLDivElement>(null);
  const chosen = choices.find(({ value }) => value === current);

  function navigate(event: KeyboardEvent): void {
    const [opener, ...items] = root.current?.querySelectorAll('button') ?? [];
    const at = items.findIndex((item) => item === document.activeElement);
    const to = { ArrowDown: (at + 1) % items.length, ArrowUp: at - 1, Home: 0, End: -1 }[event.key];
    if (to !== undefined) items.at(to)?.focus();
    else if (event.key === 'Escape') {
      opener?.focus();
      setOpen(false);
    } else return;
    event.preventDefault();
  }

  return (
    <div
      class="menu-picker"
      ref={root}
      onFocusOut={({ relatedTarget, currentTarget }) => {
        if (!(relatedTarget instanceof Node && currentTarget.contains(relatedTarget))) setOpen(false);
      }}
    >
      <Button
        look="picker"
        icon="chevron-down"
        label={`${label}: ${chosen?.name ?? face}`}
        title={chosen?.meaning ?? label}
        popup="menu"
        expanded={open}
        onClick={() => {
          if (!open) onOpen?.();
          setOpen(!open);
        }}
      >
        {icon && <Icon name={icon} />}
        {face ?? chosen?.name}
      </Button>
      {open && (
        <div class="popup choices" role="menu" aria-label={label} onKeyDown={navigate}>
          {choices.map((choice) => (
            <button
              type="button"
              role="menuitemradio"
              aria-checked={choice === chosen}
              tabIndex={-1}
              ref={choice === (chosen ?? choices[0]) ? takeFocus : undefined}
              onPointerMove={(event) => event.currentTarget.focus()}
              onClick={() => {
                setOpen(false);
                onPick(choice.value);
              }}
            >
              <Icon name="check" />
              <span>
                {choice.name} {choice.tag && <span class="tag">{choice.tag}</span>}
              </span>
              {choice.meaning && <span class="hint">{choice.meaning}</span>}
            </button>
          ))}
        </div>
      )}
    </div>
  );
}
