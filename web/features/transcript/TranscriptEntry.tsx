import './transcript.css'
import './markdown.css'
import { createMemo, createSignal, For, type JSX, Match, type ParentProps, Show, Switch } from 'solid-js'
import type { Message } from '../../../server/model/transcript.ts'
import { fetchMessages, type SessionRef } from '../../api/queries.ts'
import { formatNumber, formatTime } from '../../i18n/format.ts'
import { ChevronRight, Link } from '../../ui/icons.tsx'
import { showErrorToast } from '../../ui/toast.ts'
import { Attachments } from './Attachments.tsx'
import { renderMarkdown } from './markdown.ts'
import { t } from './text.ts'
import { parseToolArguments, summarizeToolCall } from './tool-call.ts'

interface Props {
  message: Message
  session: SessionRef
  /** The preceding entry, used to detect the start of an assistant turn. */
  previous?: Message
  /** True for a subagent's prompts, which come from its parent session instead of the user. */
  isDelegated?: boolean
  /** The permalink of this entry. */
  href?: string
  /** Indexes of expanded entries. A virtualized list owns the set, because it remounts entries as they scroll. */
  expandedIndexes?: Set<number>
}

function Markdown(props: { text: string }) {
  const text = createMemo(() => props.text)
  return <div class="markdown" innerHTML={renderMarkdown(text())} />
}

/** Renders `children` only while expanded. */
function Collapsible(props: ParentProps<{ entry: Props; class?: string; summary: JSX.Element }>) {
  const { index } = props.entry.message
  const [isExpanded, setExpanded] = createSignal(props.entry.expandedIndexes?.has(index) ?? false)
  function onToggle(isOpen: boolean): void {
    setExpanded(isOpen)
    props.entry.expandedIndexes?.[isOpen ? 'add' : 'delete'](index)
  }
  return (
    <details
      class={`fold ${props.class ?? ''}`}
      open={isExpanded()}
      onToggle={({ currentTarget }) => onToggle(currentTarget.open)}
    >
      <summary class="line">
        <ChevronRight size={12} />
        {props.summary}
      </summary>
      <Show when={isExpanded()}>
        <div class="fold-body stack">{props.children}</div>
      </Show>
    </details>
  )
}

const ToolBody = (props: { message: Message }) => (
  <>
    <For each={parseToolArguments(props.message.text)}>
      {([name, value]) => (
        <div>
          <p class="fold-label">{name}</p>
          <pre>{value}</pre>
        </div>
      )}
    </For>
    <Show when={props.message.tool?.result} fallback={<p class="muted">{t.noResult}</p>}>
      {(result) => (
        <div class="tool-result" classList={{ failed: result().error }}>
          <p class="fold-label">{t.result}</p>
          <pre>{result().text}</pre>
          <Attachments attachments={result().attachments} />
        </div>
      )}
    </Show>
  </>
)

export function TranscriptEntry(props: Props) {
  const [fullMessage, setFullMessage] = createSignal<Message>()
  const message = () => fullMessage() ?? props.message
  const getRole = () => message().role
  const isModelOutput = (entry?: Message) =>
    entry?.role === 'assistant' || entry?.role === 'reasoning' || entry?.role === 'tool'
  const loadFullMessage = () =>
    fetchMessages(props.session, { offset: props.message.index, limit: 1 }).then(
      ({ items }) => setFullMessage(items[0]),
      showErrorToast,
    )

  const ShowAllButton = () => (
    <Show when={message().clipped}>
      {(length) => (
        <button type="button" class="link small" onClick={loadFullMessage}>
          {t.showAll(formatNumber(length()))}
        </button>
      )}
    </Show>
  )
  const SpeakerLabel = (labelProps: { name: string }) => (
    <p class="speaker line">
      <span class="grow clip">{labelProps.name}</span>
      <Show when={props.href}>
        <time>{formatTime(message().time)}</time>
      </Show>
    </p>
  )

  return (
    <div class="entry" data-role={getRole()}>
      <Show when={isModelOutput(message()) && !isModelOutput(props.previous)}>
        <SpeakerLabel name={t.assistant} />
      </Show>
      <Show when={props.href}>
        <a class="icon-button entry-link" href={props.href} title={t.link} aria-label={t.link}>
          <Link size={13} />
        </a>
      </Show>
      <Show when={message().reasoning}>
        <Collapsible entry={props} summary={t.reasoning}>
          <Markdown text={message().reasoning ?? ''} />
          <ShowAllButton />
        </Collapsible>
      </Show>
      <Switch>
        <Match when={getRole() === 'user'}>
          <div class="prompt">
            <SpeakerLabel name={message().source || (props.isDelegated ? t.task : t.user)} />
            <div class="prompt-text">{message().text}</div>
            <Attachments attachments={message().attachments} />
            <ShowAllButton />
          </div>
        </Match>
        <Match when={getRole() === 'assistant'}>
          <Markdown text={message().text} />
          <Attachments attachments={message().attachments} />
          <ShowAllButton />
        </Match>
        <Match when={message().tool}>
          {(tool) => (
            <Collapsible
              entry={props}
              summary={
                <>
                  <span class="tool-name">{tool().name}</span>
                  <code class="clip">{summarizeToolCall(message().text)}</code>
                  <Show when={tool().result?.error}>
                    <span class="badge bad">{t.failed}</span>
                  </Show>
                </>
              }
            >
              <ToolBody message={message()} />
              <ShowAllButton />
            </Collapsible>
          )}
        </Match>
        <Match when={getRole() === 'context'}>
          <Collapsible
            entry={props}
            class="quiet"
            summary={<span class="clip">{[t.context, message().source].filter(Boolean).join(' · ')}</span>}
          >
            <pre>{message().text}</pre>
            <ShowAllButton />
          </Collapsible>
        </Match>
        <Match when={getRole() === 'compaction'}>
          <Collapsible entry={props} class="compaction" summary={t.compaction}>
            <Markdown text={message().text} />
            <ShowAllButton />
          </Collapsible>
        </Match>
      </Switch>
    </div>
  )
}
