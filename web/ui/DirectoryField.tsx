import { createUniqueId, type JSX, Show, splitProps } from 'solid-js'

interface Props extends Omit<JSX.InputHTMLAttributes<HTMLInputElement>, 'value' | 'onInput'> {
  label: JSX.Element
  value: string
  /** The text of the error below the input. It replaces `hint`. */
  error?: string
  hint?: JSX.Element
  onInput(value: string): void
}

/**
 * A labelled input for a directory. `value` is the text as typed: the server interprets `~`, quotes and links. Other
 * props go to the `input`.
 */
export function DirectoryField(props: Props) {
  const [, inputProps] = splitProps(props, ['label', 'error', 'hint', 'onInput'])
  const [inputId, noteId] = [createUniqueId(), createUniqueId()]
  return (
    <div class="stack tight directory-field">
      <label class="wrap" for={inputId}>
        {props.label}
      </label>
      <input
        id={inputId}
        class="field"
        autocomplete="off"
        autocapitalize="off"
        spellcheck={false}
        aria-invalid={Boolean(props.error)}
        aria-describedby={noteId}
        {...inputProps}
        onInput={(event) => props.onInput(event.currentTarget.value)}
      />
      <p id={noteId} class="muted small wrap" aria-live="polite">
        <Show when={props.error} fallback={props.hint}>
          <span class="field-error">{props.error}</span>
        </Show>
      </p>
    </div>
  )
}
