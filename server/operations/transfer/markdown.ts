/** Formats a transcript as Markdown in which no log content can render as HTML or load an image. */
import MarkdownIt from 'markdown-it'
import type { Issue } from '../../model/issue.ts'
import type { Session } from '../../model/session.ts'
import type { Attachment, Message } from '../../model/transcript.ts'

const renderers = [false, true].map((linkify) => new MarkdownIt({ html: true, linkify }))
/** Parses with HTML disabled, which gives the block structure that the text has after escaping. */
const blockParser = new MarkdownIt().disable('inline')

/** Longer text is not parsed, because parsing it would block other requests. */
const MAX_PARSE_LENGTH = 64 * 1024
/** One line of words and sentence punctuation, which every renderer shows verbatim. */
const PLAIN_TEXT_PATTERN = /^(?!\d+[.)])[\p{L}\p{N}](?:[^\s\\`*_[\]<>&#|~$]| (?! ))*$/u

/** An autolinked URL absorbs a following backslash, so `<` is escaped as an entity. */
const escapeCharacter = (char: string) => (char === '<' ? '&lt;' : `\\${char}`)
const escapeInlineText = (text: string) => text.replace(/\s+/g, ' ').replace(/[\\`*_[\]<>&#|~!]/g, escapeCharacter)

function formatCodeBlock(text: string, language = 'text'): string {
  const maxBacktickCount = text.matchAll(/```+/g).reduce((maxLength, [run]) => Math.max(maxLength, run.length), 2)
  const fence = '`'.repeat(maxBacktickCount + 1)
  return `${fence}${language}\n${text.endsWith('\n') ? text.slice(0, -1) : text}\n${fence}`
}

/** A code span that another renderer might not parse as code is escaped like any other text. */
const UNSAFE_SYNTAX_PATTERN =
  /\\[^\n]|(?<!`)(`+)(?!`)([^`\n|]+)\1(?!`)|`+|<|!\[|\]:|\]\(\s*(?:javascript|vbscript|data):/gi
const escapeUnsafeMatch = (match: string, _backticks: string, code?: string) =>
  match[0] === '\\' || code !== undefined ? match : match.replace(/[`<[(]|(?<=\]):/g, escapeCharacter)

const toBlockquoteLines = (text: string) => text.split(/\r\n?|\n/).map((line) => `> ${line}`.trimEnd())

const isSafeMarkdown = (markdown: string) =>
  !renderers
    .flatMap((renderer) => renderer.parse(markdown, {}))
    .flatMap((token) => token.children ?? token)
    .some(({ type }) => type === 'image' || type.startsWith('html'))

/** The blockquote confines an unclosed fence or a heading to its own message. */
function formatBlockquote(text: string): string {
  if (text.length > MAX_PARSE_LENGTH) return formatCodeBlock(text)
  const lines = toBlockquoteLines(text)
  if (!/<|!\[|\]:|script:|data:/i.test(text)) return lines.join('\n')
  const isCode = lines.map(() => false)
  for (const { type, map } of blockParser.parse(lines.join('\n'), {})) {
    if (map && (type === 'fence' || type === 'code_block')) isCode.fill(true, ...map)
  }
  const escaped = lines
    .map((line, index) => (isCode[index] ? line : line.replace(UNSAFE_SYNTAX_PATTERN, escapeUnsafeMatch)))
    .join('\n')
  // A link can absorb the backtick that appeared to open a code span, so the result is verified by parsing it.
  return isSafeMarkdown(escaped) ? escaped : formatCodeBlock(text)
}

/** A prompt is not Markdown, so it must appear as it was typed. */
const formatPrompt = (text: string) =>
  text.length <= MAX_PARSE_LENGTH && PLAIN_TEXT_PATTERN.test(text) ? `> ${text}` : formatCodeBlock(text)

export const formatGap = ({ message }: Issue) =>
  `**Content is missing or may be wrong here.** ${escapeInlineText(message)}.\n\n`

const formatTimestamp = (time: number | null) =>
  time === null || Number.isNaN(new Date(time).getTime()) ? 'unknown' : new Date(time).toISOString()
const formatAttachments = (attachments: Attachment[] = []) =>
  attachments.map(({ type, name, id }) => `*Attached ${type}: ${escapeInlineText(name ?? id)}*`)
const formatDetails = (summary: string, ...body: string[]) => [
  `<details><summary>${summary.replace(/[^\p{L}\p{N} :._-]/gu, '_')}</summary>`,
  ...body,
  '</details>',
]

export function formatTitleBlock({ title, id, cwd, kind, parentId, createdAt }: Session): string {
  const metadataLines = [
    `- Session: ${escapeInlineText(id)}`,
    ...(cwd ? [`- Project: ${escapeInlineText(cwd)}`] : []),
    ...(parentId ? [`- ${kind === 'subagent' ? 'Subagent of' : 'Forked from'}: ${escapeInlineText(parentId)}`] : []),
    `- Created: ${formatTimestamp(createdAt)}`,
  ]
  return `# ${escapeInlineText(title)}\n\n${metadataLines.join('\n')}\n\n`
}

function buildMessageBlocks({ role, text, time, reasoning, attachments, source, tool }: Message): string[] {
  const reasoningBlocks = reasoning ? formatDetails('Reasoning', formatBlockquote(reasoning)) : []
  if (tool) {
    const result = tool.result ? [formatCodeBlock(tool.result.text), ...formatAttachments(tool.result.attachments)] : []
    return formatDetails(
      `${tool.result?.error ? 'Failed tool' : 'Tool'}: ${tool.name}`,
      formatCodeBlock(text, 'json'),
      ...result,
    )
  }
  if (role === 'context') return formatDetails(source ? `Context: ${source}` : 'Context', formatCodeBlock(text))
  if (role === 'compaction') return formatDetails('Earlier messages were compacted', formatBlockquote(text))
  if (role === 'reasoning') return reasoningBlocks
  return [
    role === 'user' ? `## ${source ? escapeInlineText(source) : 'You'} (${formatTimestamp(time)})` : '## Assistant',
    ...reasoningBlocks,
    ...(text ? [role === 'user' ? formatPrompt(text) : formatBlockquote(text)] : []),
    ...formatAttachments(attachments),
  ]
}

export const formatMessage = (message: Message) => `${buildMessageBlocks(message).join('\n\n')}\n\n`
