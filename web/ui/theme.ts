import { createEffect, createRoot, createSignal } from 'solid-js'

export const THEMES = ['system', 'light', 'dark'] as const
type Theme = (typeof THEMES)[number]
const STORAGE_KEY = 'attic.theme'

const [theme, setTheme] = createSignal<Theme>(
  THEMES.find((name) => name === localStorage.getItem(STORAGE_KEY)) ?? 'system',
)

export { theme }

export function saveTheme(newTheme: Theme): void {
  localStorage.setItem(STORAGE_KEY, newTheme)
  setTheme(newTheme)
}

createRoot(() => createEffect(() => document.documentElement.setAttribute('data-theme', theme())))
