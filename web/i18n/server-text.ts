/** Renders the server's coded messages in the current language. */
import { describeError } from '../../server/model/error.ts'
import { type Issue, renderIssue } from '../../server/model/issue.ts'
import type { CodedMessage } from '../../server/model/messages/message.ts'
import { type DetailedMessage, renderDetail, renderMessage } from '../../server/model/messages/render.ts'
import type { Notice } from '../../server/model/notice.ts'
import { renderReason } from '../../server/model/reason.ts'
import { isRequestFailure } from '../api/request-failure.ts'
import { common } from './common.ts'
import { language } from './language.ts'

export const formatMessage = (message: CodedMessage) => renderMessage(message, language())

/** For a message that usually follows a colon, and here starts a line. */
export const formatSentence = (message: CodedMessage) =>
  formatMessage(message).replace(/^[a-z]+(?= )/, (word) => word.charAt(0).toUpperCase() + word.slice(1))

export const formatReason = ({ code = 'error', ...rest }: Partial<DetailedMessage> & { reason?: string }) =>
  renderReason({ code, ...rest }, language())

export const formatIssue = (issue: Omit<Issue, 'message'>) => renderIssue(issue, language())

/** Returns the main message of `notice`, without its detail. */
export const formatNotice = (notice: Notice) => formatMessage({ code: `notice.${notice.code}` })

export const formatNoticeDetail = (notice: Notice) => renderDetail('notice', notice, language())

export function formatError(error: unknown): string {
  if (isRequestFailure(error)) return common.unreachable
  const failure = describeError(error)
  const isUntranslated = language() === 'zh' && failure.code === 'verbatim.text'
  return isUntranslated ? `${formatReason({ code: 'error' })}（${formatMessage(failure)}）` : formatMessage(failure)
}
