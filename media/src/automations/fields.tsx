// Labelled fields that edit a draft.
import { createContext, h, type ComponentChildren, type VNode } from 'preact';
import { useContext, useId, useState } from 'preact/hooks';
import type { Draft, TextField } from './draft.ts';

type Editing = [draft: Draft, change: (fields: Partial<Draft>) => void];
export const Editing = createContext<Editing | undefined>(undefined);

export function useDraft(): Editing {
  const editing = useContext(Editing);
  if (!editing) throw new Error('A field must be rendered inside <Editing>.');
  return editing;
}

/** What each picker can show. A value that another client wrote otherwise is edited as text. */
const SHAPES: Record<string, RegExp> = {
  time: /^(\d\d:\d\d)?$/,
  date: /^(\d{4}-\d\d-\d\d)?$/,
  'datetime-local': /^(\d{4}-\d\d-\d\dT\d\d:\d\d)?$/,
};

interface Look {
  label: string;
  hint?: ComponentChildren;
  type?: 'text' | 'lines' | 'number' | 'password' | 'time' | 'date' | 'datetime-local';
  /** With these it is a drop-down. */
  options?: (readonly [value: string, name: string])[];
  suggestions?: string[];
  placeholder?: string;
  required?: boolean;
  min?: number;
  max?: number;
  step?: 'any';
  maxLength?: number;
}

export function Field({ name, ...look }: Look & { name: TextField }): VNode {
  const [draft, change] = useDraft();
  return <Control key={name} {...look} value={draft[name]} onValue={(value) => change({ [name]: value })} />;
}

export function Control(props: Look & { value: string; onValue: (value: string) => void }): VNode {
  const { label, hint, type = 'text', options, suggestions, value, onValue, ...rest } = props;
  const id = useId();
  const [fits] = useState(SHAPES[type]?.test(value) ?? true);
  const common = {
    id,
    value,
    'aria-describedby': hint ? `${id}-hint` : undefined,
    onInput: ({ currentTarget }: { currentTarget: { value: string } }) => onValue(currentTarget.value),
  };
  return (
    <div class="field">
      <label for={id}>{label}</label>
      {options ? (
        <select {...common} required={rest.required}>
          {!options.some(([it]) => it === value) && <option value={value}>{value}</option>}
          {options.map(([it, name]) => (
            <option key={it} value={it}>
              {name}
            </option>
          ))}
        </select>
      ) : type === 'lines' ? (
        <textarea {...common} {...rest} dir="auto" />
      ) : (
        // JSX's types take one kind of input at a time.
        h('input', {
          ...common,
          ...rest,
          type: fits ? type : 'text',
          list: suggestions && `${id}-list`,
          autocomplete: 'off',
        })
      )}
      {suggestions && (
        <datalist id={`${id}-list`}>
          {suggestions.map((it) => (
            <option key={it} value={it} />
          ))}
        </datalist>
      )}
      {hint && (
        <p class="hint" id={`${id}-hint`}>
          {hint}
        </p>
      )}
    </div>
  );
}
