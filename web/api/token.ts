import { createSignal } from 'solid-js'

const STORAGE_KEY = 'attic.token'

const [token, setToken] = createSignal(localStorage.getItem(STORAGE_KEY))

const [wasTokenRejected, setTokenRejected] = createSignal(false)

export { token, wasTokenRejected }

/** Parses `text` as a sign-in URL or a bare token. A stored token is replaced only once the server accepts this one. */
export function signIn(text: string): void {
  const parsedToken = /(?:#token=|^)([\w-]+)$/.exec(text.trim())?.[1]
  setTokenRejected(!parsedToken)
  if (!parsedToken) return
  if (localStorage.getItem(STORAGE_KEY) === null) localStorage.setItem(STORAGE_KEY, parsedToken)
  setToken(parsedToken)
}

export function acceptToken(acceptedToken: string | null): void {
  if (acceptedToken && acceptedToken === token() && acceptedToken !== localStorage.getItem(STORAGE_KEY))
    localStorage.setItem(STORAGE_KEY, acceptedToken)
}

/** Falls back to the stored token, or signs out if that is the one that the server rejected. */
export function rejectToken(rejectedToken: string | null): void {
  if (rejectedToken !== token()) return
  const storedToken = localStorage.getItem(STORAGE_KEY)
  setTokenRejected(true)
  setToken(storedToken === rejectedToken ? null : storedToken)
}

function consumeUrlToken(): void {
  if (!location.hash.startsWith('#token=')) return
  signIn(location.hash)
  // Removes the token from the URL, which may be bookmarked, shared or displayed.
  history.replaceState(history.state, '', location.pathname + location.search)
}

consumeUrlToken()
addEventListener('hashchange', consumeUrlToken)
addEventListener('storage', ({ key, newValue }) => key === STORAGE_KEY && setToken(newValue))
