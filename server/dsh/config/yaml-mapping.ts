/** Parses `settings.yaml` and `.credentials.yaml` as DSH does: with the `yaml` package and its default options. */
import { type Document, isAlias, isNode, isScalar, parseDocument, visit } from 'yaml'
import { createMessage } from '../../model/messages/message.ts'
import { findEncodingFault, getLineNumber, type LocatedCause } from './fault.ts'

/** `visit` recurses, so this limit prevents a stack overflow. */
const MAX_DEPTH = 100
const CLOSERS: Record<string, string> = { '"': '"', "'": "'", '[': ']', '{': '}' }

/** Returns the offset of the first alias that has no anchor. */
function findUnresolvedAlias(document: Document): number | undefined {
  let offset: number | undefined
  visit(document, (_key, node) => {
    if (!isAlias(node) || node.resolve(document)) return undefined
    offset = node.range?.[0]
    return visit.BREAK
  })
  return offset
}

/** Returns the offset of the last quoted scalar or flow collection that is not closed and starts before `errorOffset`. */
function findUnclosedNode(text: string, errorOffset: number): number | undefined {
  let offset: number | undefined
  visit(parseDocument(text, { logLevel: 'error', prettyErrors: false, uniqueKeys: false }), {
    Value(_key, node, ancestors) {
      const [start = 0, end = 0] = node.range ?? []
      const closer = isScalar(node) || node.flow ? CLOSERS[text.charAt(start)] : undefined
      if (
        closer &&
        start < errorOffset &&
        !text
          .slice(start + 1, end)
          .trimEnd()
          .endsWith(closer)
      )
        offset = start
      return ancestors.length > MAX_DEPTH ? visit.BREAK : undefined
    },
  })
  return offset
}

/** A parser notices an unclosed quote or bracket only at a later line, so the line that opens it is reported instead. */
export function describeSyntaxError(text: string, errorOffset: number, isDuplicateKey = false): LocatedCause {
  const offset = (isDuplicateKey ? undefined : findUnclosedNode(text, errorOffset)) ?? errorOffset
  const line = getLineNumber(text, Math.min(offset, text.trimEnd().length))
  return (
    findEncodingFault(text) ?? {
      line,
      cause: createMessage(isDuplicateKey ? 'config.repeated-key' : 'config.syntax', { line }),
    }
  )
}

/** The parser's own messages quote `text`, so only their codes are used, and its warnings are not logged. */
export function parseMapping(text: string): { document: Document; mapping: Record<string, unknown> } | LocatedCause {
  const document = parseDocument(text, { logLevel: 'error', prettyErrors: false })
  const [error] = document.errors
  if (error) return describeSyntaxError(text, error.pos[0], error.code === 'DUPLICATE_KEY')
  let mapping: unknown
  try {
    mapping = document.toJS() ?? {}
  } catch {
    return describeSyntaxError(text, findUnresolvedAlias(document) ?? 0)
  }
  if (typeof mapping === 'object' && !Array.isArray(mapping))
    return { document, mapping: mapping as Record<string, unknown> }
  const line = findLine(text, document, [])
  return findEncodingFault(text) ?? { line, cause: createMessage('config.not-a-mapping', { line }) }
}

/** Returns the line of the node at `path`, or of its nearest ancestor that `document` has. */
export function findLine(text: string, document: Document, path: readonly unknown[]): number {
  const node = document.getIn(path, true)
  if (isNode(node) && node.range) return getLineNumber(text, node.range[0])
  return path.length ? findLine(text, document, path.slice(0, -1)) : 1
}
