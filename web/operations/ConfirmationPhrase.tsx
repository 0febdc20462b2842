import { onMount } from 'solid-js'
import { LOGS_GONE_PHRASES } from '../../server/model/health.ts'
import { language } from '../i18n/language.ts'
import { t } from './text.ts'

/** A phrase of at most this length is preferred to a longer one, such as a long title. */
const MAX_PREFERRED_LENGTH = 40

/** Selects the phrase to prompt for from `phrases`, all of which the server accepts. */
export function selectPhrase(phrases: string[]): string {
  const translated =
    language() === 'zh'
      ? phrases.find((phrase) => /^(自动)?删除/.test(phrase) || phrase === LOGS_GONE_PHRASES[1])
      : undefined
  return (
    translated ??
    phrases.find(({ length }) => length <= MAX_PREFERRED_LENGTH) ??
    phrases.toSorted((a, b) => a.length - b.length)[0] ??
    ''
  )
}

export function ConfirmationPhrase(props: { phrase: string; value: string; onInput(value: string): void }) {
  let input!: HTMLInputElement
  // The microtask runs after `showModal`, which sets the initial focus.
  onMount(() => queueMicrotask(() => input.focus()))
  return (
    <label class="stack phrase">
      <span class="wrap">
        {t.phrasePrefix} <strong>{props.phrase}</strong> {t.phraseSuffix}
      </span>
      <input
        ref={input}
        class="field"
        value={props.value}
        autocomplete="off"
        spellcheck={false}
        onInput={(event) => props.onInput(event.currentTarget.value)}
      />
    </label>
  )
}
