import { Show } from 'solid-js'
import { formatNumber } from '../i18n/format.ts'
import { formatError } from '../i18n/server-text.ts'

export const Progress = (props: { done: number; total: number }) => (
  <label class="line muted small number">
    <progress value={props.done} max={props.total} />
    {formatNumber(props.done)} / {formatNumber(props.total)}
  </label>
)

export const Alert = (props: { error: unknown }) => (
  <Show when={props.error}>
    <p class="callout bad" role="alert">
      {formatError(props.error)}
    </p>
  </Show>
)
