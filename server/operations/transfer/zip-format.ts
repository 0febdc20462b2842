/** Format rules shared by ZIP export and import, so that every exported archive can be imported. */

import { encodeSessionId } from '../../dsh/layout.ts'
import { parseHeader, validateHeader } from '../../dsh/log/header.ts'
import { NEWLINE } from '../../dsh/log/lines.ts'
import { type CodedMessage, createMessage } from '../../model/messages/message.ts'

const MAX_DIRECTORY_NAME_LENGTH = 255

/** Returns the error that prevents importing a log with the header `line`, if any. */
export function findImportError(line: string): CodedMessage | undefined {
  const isTooLong = encodeSessionId(parseHeader(line)?.id ?? '').length > MAX_DIRECTORY_NAME_LENGTH
  return validateHeader(line) ?? (isTooLong ? createMessage('header.id-too-long') : undefined)
}

/** Returns the first line of the first non-empty chunk of `content`, or '' if that chunk has no newline. */
export async function readFirstLine(content: AsyncIterable<Buffer>): Promise<string> {
  for await (const bytes of content) if (bytes.length) return bytes.toString('utf8', 0, bytes.indexOf(NEWLINE) + 1)
  return ''
}

/** Files that DSH cannot use go in `damaged/`, for manual inspection. `directory` is the encoded session id. */
export const getDamagedPath = (name: string, directory?: string) =>
  `damaged/${directory ? `${directory}/` : ''}${name}.original`
export const DAMAGED_PATH_PATTERN = /(?:^|\/)damaged\/(?:([^/]+)\/)?[^/]+\.original$/
