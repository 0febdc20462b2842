/** Renders messages as text. They may come from another release, so an unknown code or a missing param never throws. */
import { type CodedMessage, MESSAGE_ENTRIES } from './message.ts'
import type { Language, MessageEntry, MessageParams, ParamName } from './template.ts'

const PLACEHOLDER_PATTERN = /\{(\w+)\}/g
const COLONS = { en: ': ', zh: '：' }

/** A reason, an issue or a notice as the API sends it. Those that dsh-attic 0.1.0 stored have no `params`. */
export interface DetailedMessage {
  code: string
  params?: MessageParams
  /** The English text of the detail param. */
  detail?: string
}

type Param = MessageParams[ParamName]

const isMessage = (param: Param): param is CodedMessage => typeof param === 'object' && !Array.isArray(param)

function getDetailParam(entry: MessageEntry | undefined, params: MessageParams | undefined): Param {
  const name = entry?.detail ?? entry?.optionalDetail
  return name && params?.[name]
}

function renderParam(param: Param, language: Language): string {
  if (param === undefined || param === null) return ''
  if (isMessage(param)) return renderMessage(param, language)
  return Array.isArray(param) ? param.join(', ') : String(param)
}

export const listPlaceholders = (template: string) =>
  Array.from(template.matchAll(PLACEHOLDER_PATTERN), ([, name]) => name as ParamName)

const isRenderableParam = (param: Param): boolean =>
  param !== undefined && param !== null && (!isMessage(param) || isRenderable(param))

/** Whether the code and every required param are available, for this message and for each nested one. */
export function isRenderable({ code, params }: CodedMessage): boolean {
  const entry = MESSAGE_ENTRIES.get(code)
  if (!entry) return false
  const requiredNames = [...listPlaceholders(entry.en + entry.zh), ...(entry.detail ? [entry.detail] : [])]
  return [...requiredNames.map((name) => params?.[name]), ...Object.values(params ?? {})].every(isRenderableParam)
}

export const appendDetail = (sentence: string, detail: string | undefined, language: Language = 'en') =>
  detail ? sentence + COLONS[language] + detail : sentence

/** An unknown code renders as itself. */
export function renderMessage({ code, params }: CodedMessage, language: Language = 'en'): string {
  const entry = MESSAGE_ENTRIES.get(code)
  if (!entry) return code
  const sentence = entry[language].replace(PLACEHOLDER_PATTERN, (_, name: ParamName) =>
    renderParam(params?.[name], language),
  )
  return appendDetail(sentence, renderParam(getDetailParam(entry, params), language), language)
}

/** Renders the detail param that follows the sentence. Falls back to the English `detail` if it cannot be rendered. */
export function renderDetail(
  table: 'reason' | 'issue' | 'notice',
  { code, params, detail = '' }: DetailedMessage,
  language: Language = 'en',
): string {
  const param = getDetailParam(MESSAGE_ENTRIES.get(`${table}.${code}`), params)
  return isRenderableParam(param) ? renderParam(param, language) : detail
}
