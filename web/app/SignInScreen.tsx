import { Show } from 'solid-js'
import { signIn, wasTokenRejected } from '../api/token.ts'
import { EmptyState } from '../ui/EmptyState.tsx'
import { KeyRound } from '../ui/icons.tsx'
import { t } from './text.ts'

export function SignInScreen() {
  let input!: HTMLInputElement
  return (
    <main class="sign-in">
      <h1 class="visually-hidden">Attic</h1>
      <EmptyState icon={KeyRound} title={t.signInTitle} text={t.signInHint}>
        <form
          class="line"
          onSubmit={(event) => {
            event.preventDefault()
            signIn(input.value)
          }}
        >
          <input
            ref={input}
            class="field"
            aria-label={t.link}
            placeholder={`${location.origin}/#token=…`}
            size={30}
            autocomplete="off"
          />
          <button type="submit" class="button primary">
            {t.open}
          </button>
        </form>
        <Show when={wasTokenRejected()}>
          <p class="callout warn" role="alert">
            {t.tokenRejected}
          </p>
        </Show>
      </EmptyState>
    </main>
  )
}
