import { ERROR_STATUSES, type PublicErrorCode } from './messages/error-codes.ts'
import {
  type CodedMessage,
  createMessage,
  MESSAGE_ENTRIES,
  type MessageArguments,
  type MessageCode,
} from './messages/message.ts'
import { isRenderable, renderMessage } from './messages/render.ts'
import { SYSTEM_MESSAGES } from './messages/tables/system.ts'
import type { MessageParams } from './messages/template.ts'

/** A thrown `CodedMessage`. Its English `message`, public `code` and HTTP `status` come from the message tables. */
export class CodedError extends Error {
  readonly failure: CodedMessage
  readonly code: PublicErrorCode
  readonly status: (typeof ERROR_STATUSES)[PublicErrorCode]

  constructor(failure: CodedMessage) {
    super(renderMessage(failure))
    this.failure = failure
    this.code = MESSAGE_ENTRIES.get(failure.code)?.publicCode ?? 'error'
    this.status = ERROR_STATUSES[this.code]
  }
}

export const createError = <Code extends MessageCode>(code: Code, ...params: MessageArguments<Code>) =>
  new CodedError(createMessage(code, ...params))

export const hasMessageCode = (error: unknown, ...codes: MessageCode[]) =>
  error instanceof CodedError && codes.includes(error.failure.code)

export const getErrorCode = (error: unknown) => (error as { code?: string } | undefined)?.code ?? ''
export const isDiskFull = (error: unknown) => ['ENOSPC', 'EDQUOT', 'SQLITE_FULL'].includes(getErrorCode(error))

/** An errno name. Node's own codes, such as `ERR_INVALID_ARG_TYPE`, have underscores. */
const ERRNO_CODE_PATTERN = /^E[A-Z]+$/

/** The message for an error of the system, a library or DSH, given its `message` as `text` and its `code`. */
export function describeExternalError(text: string, errorCode = ''): CodedMessage {
  if (!ERRNO_CODE_PATTERN.test(errorCode)) return createMessage('verbatim.text', { text })
  const key = errorCode in SYSTEM_MESSAGES ? (errorCode as keyof typeof SYSTEM_MESSAGES) : 'other'
  return createMessage(`system.${key}`, { text })
}

export const isSystemMessage = (message: CodedMessage | undefined) => message?.code.startsWith('system.') === true

/** The message for any thrown value. */
export function describeError(error: unknown): CodedMessage {
  if (error instanceof CodedError) return error.failure
  if (isDiskFull(error)) return createMessage('file.disk-full', { errorCode: getErrorCode(error) })
  return describeExternalError(error instanceof Error ? error.message : String(error), getErrorCode(error))
}

/** Renders any thrown value in English. */
export const getErrorMessage = (error: unknown) => renderMessage(describeError(error))

/** A failure as the API sends it. dsh-attic 0.1.0 sends only `message`. */
export interface SerializedFailure {
  message: string
  messageCode?: MessageCode
  params?: MessageParams
}

export const serializeFailure = (failure: CodedMessage): SerializedFailure => ({
  message: renderMessage(failure),
  messageCode: failure.code,
  params: failure.params,
})

/** Falls back to the English `message` of a server of another release. */
export function parseFailure({ message, messageCode, params }: SerializedFailure): CodedMessage {
  const failure = messageCode && { code: messageCode, params }
  return failure && isRenderable(failure) ? failure : createMessage('verbatim.text', { text: message })
}

/** Returns the JSON body of an API response. An error response throws a `CodedError` with its `code` and `status`. */
export async function readResponseBody<T>(
  request: Promise<{ ok: boolean; status: number; json(): Promise<T> }>,
): Promise<T> {
  const response = await request
  const body = await response.json()
  const { error } = body as { error: SerializedFailure & { code: string } }
  // A slow response has sent its status before it fails.
  if (response.ok && !error) return body
  throw Object.assign(new CodedError(parseFailure(error)), { code: error.code, status: response.status })
}
