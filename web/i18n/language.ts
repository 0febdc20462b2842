import { createSignal } from 'solid-js'

type Language = 'en' | 'zh'
const STORAGE_KEY = 'attic.language'

const preferredTag = [localStorage.getItem(STORAGE_KEY) ?? '', ...navigator.languages].find((tag) =>
  /^(en|zh)\b/.test(tag),
)
const [language, setLanguage] = createSignal<Language>(preferredTag?.startsWith('zh') ? 'zh' : 'en')

export { language }

export function saveLanguage(newLanguage: Language): void {
  localStorage.setItem(STORAGE_KEY, newLanguage)
  setLanguage(newLanguage)
}

/** For English, returns the browser's regional variant, which determines the order of day and month. */
export const getLocale = () =>
  language() === 'zh' ? 'zh-CN' : (navigator.languages.find((tag) => /^en(-[A-Z]{2})?$/.test(tag)) ?? 'en')

export type TranslationPair<Text = string> = readonly [english: Text, chinese: Text]

/** Turns a table of translation pairs into an object whose reactive getters return the current language's text. */
export function defineTexts<Pairs extends Record<string, TranslationPair<unknown>>>(
  pairs: Pairs,
): { [Key in keyof Pairs]: Pairs[Key][0] } {
  const getters = Object.entries(pairs).map(([key, pair]) => [key, { get: () => pair[language() === 'zh' ? 1 : 0] }])
  return Object.defineProperties({}, Object.fromEntries(getters)) as { [Key in keyof Pairs]: Pairs[Key][0] }
}

export const pluralize = (count: number, singular: string, plural = `${singular}s`) =>
  `${count.toLocaleString('en')} ${count === 1 ? singular : plural}`
