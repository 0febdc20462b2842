import { describeError } from './error.ts'
import type { CodedMessage } from './messages/message.ts'
import { appendDetail, type DetailedMessage, renderDetail } from './messages/render.ts'
import { REASONS } from './messages/tables/reasons.ts'
import type { Language, ParamsArgument, RequiredNames } from './messages/template.ts'

type Reasons = typeof REASONS
export type ReasonCode = keyof Reasons
/** The codes that need no params. */
export type PlainReasonCode = {
  [Code in ReasonCode]: [RequiredNames<Reasons[Code]>] extends [never] ? Code : never
}[ReasonCode]

/** Why a change was skipped or failed. `reason` and `detail` are rendered from `code` and `params`, for the API. */
export interface Reason extends DetailedMessage {
  code: ReasonCode
  /** An English sentence, ending in `detail` if there is one. */
  reason: string
}

export function createReason<Code extends ReasonCode>(code: Code, ...[params]: ParamsArgument<Reasons[Code]>): Reason {
  if (!params) return { code, reason: REASONS[code].en }
  const detail = renderDetail('reason', { code, params })
  return { code, params, reason: appendDetail(REASONS[code].en, detail), detail: detail || undefined }
}

export const createErrorReason = (error: unknown) => createReason('error', { cause: describeError(error) })

/** For use as the `cause` of another message. */
export const reasonToMessage = ({ code, params }: Reason): CodedMessage => ({ code: `reason.${code}`, params })

const findSentence = (code: string, language: Language) =>
  Object.hasOwn(REASONS, code) ? REASONS[code as ReasonCode][language] : undefined

/** A stored reason may be of another release: one with an unknown `code` renders as its English `reason`. */
export function renderReason(stored: DetailedMessage & { reason?: string }, language: Language): string {
  const sentence = findSentence(stored.code, language)
  const detail = renderDetail('reason', stored, language)
  if (!sentence) return stored.reason ?? appendDetail(stored.code, detail, language)
  if (stored.code !== 'family') return appendDetail(sentence, detail, language)
  // The detail of `family` is the reason code of the protected member, whose sentence continues this one.
  return appendDetail(sentence, findSentence(detail, language)?.replace(/^It /, 'it '), language)
}
