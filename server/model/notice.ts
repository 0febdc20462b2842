import { type DetailedMessage, renderDetail } from './messages/render.ts'
import type { NOTICES } from './messages/tables/notices.ts'
import type { ParamsArgument } from './messages/template.ts'

export type NoticeCode = keyof typeof NOTICES

/** A condition of the whole home. `detail` is rendered from `params`, for the API. */
export interface Notice extends DetailedMessage {
  code: NoticeCode
  detail: string
}

export function createNotice<Code extends NoticeCode>(
  code: Code,
  ...[params]: ParamsArgument<(typeof NOTICES)[Code]>
): Notice {
  return { code, params, detail: renderDetail('notice', { code, params }) }
}
