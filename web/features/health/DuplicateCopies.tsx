import { For, Show } from 'solid-js'
import type { CopySummary } from '../../../server/model/health.ts'
import { issueNames } from '../../i18n/common.ts'
import { formatAge, formatBytes, shortenPath } from '../../i18n/format.ts'
import { t } from './text.ts'

const formatCopySummary = ({ messages, lastActivity, bytes }: CopySummary) =>
  [
    messages === null ? t.notIndexed : t.messageCount(messages),
    ...(lastActivity === null ? [] : [t.lastActive(formatAge(lastActivity))]),
    formatBytes(bytes),
  ].join(' · ')

/** Lists every copy of a duplicate session id, starting with the finding's target. */
export const DuplicateCopies = (props: { copies: CopySummary[] }) => (
  <div class="stack tight small">
    <span class="muted">{t.copiesHint}</span>
    <For each={props.copies.toSorted((a, b) => Number(b.isTarget) - Number(a.isTarget))}>
      {(copy) => (
        <div class="stack tight copy-summary">
          <p class="line">
            <strong>{copy.isTarget ? t.thisCopy : t.otherCopy}</strong>
            <span class="number">{formatCopySummary(copy)}</span>
            <For each={copy.issues}>{(code) => <span class="badge warn">{issueNames[code]}</span>}</For>
          </p>
          <Show when={!copy.isTarget}>
            <code class="muted wrap">{shortenPath(copy.directory)}</code>
          </Show>
        </div>
      )}
    </For>
  </div>
)
