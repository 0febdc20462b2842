import type { CodedMessage } from './messages/message.ts'
import { appendDetail, type DetailedMessage, renderDetail, renderMessage } from './messages/render.ts'
import { ISSUES } from './messages/tables/issues.ts'
import type { Language, ParamsArgument } from './messages/template.ts'

export type IssueCode = keyof typeof ISSUES

/** A problem of one session. `message` and `detail` are rendered from `code` and `params`, for the API. */
export interface Issue extends DetailedMessage {
  code: IssueCode
  /** An English sentence, ending in `detail` if there is one. */
  message: string
}

export function createIssue<Code extends IssueCode>(
  code: Code,
  ...[params]: ParamsArgument<(typeof ISSUES)[Code]>
): Issue {
  if (!params) return { code, message: ISSUES[code].en }
  const detail = renderDetail('issue', { code, params })
  return { code, params, message: appendDetail(ISSUES[code].en, detail), detail: detail || undefined }
}

/** Whether the stored data of `session` has a problem. An intact log that DSH refuses has none. */
export const hasStorageIssue = (session: { issues: Issue[] }) =>
  session.issues.some(({ code }) => code !== 'refused' && code !== 'loses-messages')

/** For use as the `cause` of another message. */
export const issueToMessage = ({ code, params }: Issue): CodedMessage => ({ code: `issue.${code}`, params })

/** Returns the `cause` param of `issue`, or else `issue` itself as a message. */
export const getIssueCause = (issue: Issue): CodedMessage => issue.params?.cause ?? issueToMessage(issue)

export const renderIssue = (issue: Omit<Issue, 'message'>, language: Language) =>
  appendDetail(
    renderMessage({ code: `issue.${issue.code}` }, language),
    renderDetail('issue', issue, language),
    language,
  )
