import './page.css'
import type { ParentProps } from 'solid-js'
import { Dynamic } from 'solid-js/web'
import { refetchAll } from '../api/client.ts'
import { common } from '../i18n/common.ts'
import { formatError } from '../i18n/server-text.ts'
import { CircleAlert, type Icon } from './icons.tsx'

export const EmptyState = (props: ParentProps<{ icon: Icon; title: string; text?: string }>) => (
  <div class="empty">
    <span class="empty-icon">
      <Dynamic component={props.icon} size={22} />
    </span>
    <strong>{props.title}</strong>
    <p class="muted wrap">{props.text}</p>
    <div class="line wraps">{props.children}</div>
  </div>
)

export const ErrorState = (props: { error: unknown }) => (
  <EmptyState icon={CircleAlert} title={common.failed} text={formatError(props.error)}>
    <button type="button" class="button" onClick={refetchAll}>
      {common.retry}
    </button>
  </EmptyState>
)

export const LoadingState = () => (
  <div class="loading stack" role="status" aria-label={common.loading}>
    <span class="skeleton" />
    <span class="skeleton" />
    <span class="skeleton" />
  </div>
)
