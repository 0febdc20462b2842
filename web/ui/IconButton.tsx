import { Dynamic } from 'solid-js/web'
import type { Icon } from './icons.tsx'

interface Props {
  icon: Icon
  label: string
  class?: string
  tabIndex?: number
  onClick(): void
}

export const IconButton = (props: Props) => (
  <button
    type="button"
    class={props.class ?? 'icon-button'}
    title={props.label}
    aria-label={props.label}
    tabIndex={props.tabIndex}
    onClick={(event) => {
      event.stopPropagation()
      props.onClick()
    }}
  >
    <Dynamic component={props.icon} size={16} />
  </button>
)
