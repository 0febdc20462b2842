import type { z } from 'zod'
import { type CodedMessage, createMessage } from './messages/message.ts'

function getTypeName(value: unknown): string {
  if (value === null || Number.isNaN(value)) return String(value)
  return Array.isArray(value) ? 'array' : typeof value
}

/**
 * `issue` must come from a parse with `reportInput`. Only the type of the input is kept, since its value may be
 * conversation text. `root` names the value when the path is empty.
 */
export function describeSchemaIssue(
  issue: z.core.$ZodIssue,
  root: 'schema.file-root' | 'schema.request-root' = 'schema.file-root',
): CodedMessage {
  const params = { field: issue.path.join('.') || createMessage(root), text: issue.message }
  if (issue.code === 'invalid_type') {
    if (issue.input === undefined) return createMessage('schema.missing', params)
    return createMessage('schema.wrong-type', {
      ...params,
      expected: issue.expected,
      received: getTypeName(issue.input),
    })
  }
  if (issue.code !== 'invalid_value') return createMessage('schema.invalid', params)
  const expected = issue.values.map((value) => JSON.stringify(value)).join('|')
  return createMessage('schema.wrong-value', { ...params, expected })
}
