import { createEffect, createUniqueId, Index, Show } from 'solid-js'
import { shortenPath } from '../../i18n/format.ts'
import { DirectoryField } from '../../ui/DirectoryField.tsx'
import { isComposing } from '../../ui/keys.ts'
import type { Destination } from './destinations.ts'
import { t } from './text.ts'

interface Props {
  text: string
  error?: string
  options: Destination[]
  /** -1 if no option is selected. */
  selectedIndex: number
  onInput(text: string): void
  onSelect(index: number): void
}

const ARROW_STEPS: Record<string, number> = { ArrowDown: 1, ArrowUp: -1 }

/** A combobox whose list is always shown. The focus stays in the input. */
export function DestinationPicker(props: Props) {
  const listId = createUniqueId()
  const getSelectedId = () => (props.options[props.selectedIndex] ? `${listId}-${props.selectedIndex}` : undefined)
  let input!: HTMLInputElement
  createEffect(() => document.getElementById(getSelectedId() ?? '')?.scrollIntoView({ block: 'nearest' }))

  function moveSelection(event: KeyboardEvent): void {
    const step = ARROW_STEPS[event.key]
    if (!step || isComposing(event)) return
    event.preventDefault()
    props.onSelect(Math.max(0, Math.min(props.selectedIndex + step, props.options.length - 1)))
  }

  function selectOption(index: number): void {
    props.onSelect(index)
    input.focus()
  }

  return (
    <div class="stack tight">
      <DirectoryField
        ref={input}
        label={t.destination}
        value={props.text}
        error={props.error}
        hint={props.text.trim() && !props.options.length ? t.noMatch : t.destinationHint}
        role="combobox"
        aria-controls={listId}
        aria-expanded={props.options.length > 0}
        aria-autocomplete="list"
        aria-activedescendant={getSelectedId()}
        autofocus
        onInput={props.onInput}
        onKeyDown={moveSelection}
      />
      <div id={listId} class="destinations" role="listbox" aria-label={t.projects} tabIndex={-1}>
        <Index each={props.options}>
          {(option, index) => (
            // biome-ignore lint/a11y/useKeyWithClickEvents lint/a11y/useFocusableInteractive: the input handles the keys
            <div
              id={`${listId}-${index}`}
              class="line"
              role="option"
              aria-selected={index === props.selectedIndex}
              onClick={() => selectOption(index)}
            >
              <strong class="clip">{option().title ?? t.typedDirectory}</strong>
              <span class="clip grow muted small">
                <Show when={option().title !== undefined} fallback={option().directory}>
                  {shortenPath(option().directory)}
                </Show>
              </span>
            </div>
          )}
        </Index>
      </div>
    </div>
  )
}
