import { Show } from 'solid-js'
import { formatBytes } from '../../i18n/format.ts'

/** The bar is indeterminate until `progress` has a total. */
export const ByteProgress = (props: { label: string; progress: { done: number; total: number } | undefined }) => (
  <div class="stack tight muted small byte-progress">
    <p class="line">
      <span class="grow" role="status">
        {props.label}
      </span>
      <Show when={props.progress?.total ? props.progress : undefined}>
        {(progress) => (
          <span class="number">
            {formatBytes(progress().done)} / {formatBytes(progress().total)}
          </span>
        )}
      </Show>
    </p>
    <Show when={props.progress?.total ? props.progress : undefined} fallback={<progress aria-label={props.label} />}>
      {(progress) => <progress aria-label={props.label} value={progress().done} max={progress().total} />}
    </Show>
  </div>
)
