/** Values that are the same in every language. */
import { defineMessages } from '../template.ts'

export const VERBATIM_MESSAGES = defineMessages({
  /** From a library or from DSH. */
  text: { en: '{text}', zh: '{text}' },
  paths: { en: '{paths}', zh: '{paths}' },
})
