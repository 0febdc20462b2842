import './select.css'
import { Index } from 'solid-js'
import { ChevronDown } from './icons.tsx'

interface Props<Value> {
  label: string
  /** The text displayed while closed. Defaults to the selected option's label. */
  text?: string
  value: Value
  options: [Value, string][]
  class: string
  onChange(value: Value): void
}

/** A native `select`, overlaid on an element that is styled like the page's buttons. */
export function Select<Value>(props: Props<Value>) {
  const getSelectedIndex = () => props.options.findIndex(([value]) => value === props.value)
  return (
    <span class={`select ${props.class}`}>
      <span aria-hidden="true">{props.text ?? props.options[getSelectedIndex()]?.[1]}</span>
      <ChevronDown size={13} />
      <select
        aria-label={props.label}
        onChange={({ currentTarget }) => props.onChange(props.options[currentTarget.selectedIndex]?.[0] as Value)}
      >
        <Index each={props.options}>
          {(option, index) => <option selected={index === getSelectedIndex()}>{option()[1]}</option>}
        </Index>
      </select>
    </span>
  )
}
