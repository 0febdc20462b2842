/** Renders Markdown to HTML that runs no script and makes no request: raw HTML is escaped, and images become links. */
import type { HLJSApi } from 'highlight.js'
import MarkdownIt from 'markdown-it'
import { createSignal } from 'solid-js'

/** Code blocks with more characters than this are too slow to highlight. */
const MAX_HIGHLIGHT_LENGTH = 30_000
const [highlighter, setHighlighter] = createSignal<HLJSApi>()

/** Reads the `highlighter` signal, so the caller renders again once highlight.js has loaded. */
function highlightCode(code: string, language: string): string {
  if (!language || code.length > MAX_HIGHLIGHT_LENGTH) return ''
  const hljs = highlighter()
  // If the import fails, `code` stays plain, and `reloadOnChunkLoadFailure` handles the failure.
  if (!hljs) import('highlight.js/lib/common').then((module) => setHighlighter(module.default))
  return hljs?.getLanguage(language) ? hljs.highlight(code, { language, ignoreIllegals: true }).value : ''
}

const markdown = new MarkdownIt({ html: false, breaks: true, highlight: highlightCode })
const { rules } = markdown.renderer
const { escapeHtml } = markdown.utils
const EXTERNAL_LINK_ATTRIBUTES = 'target="_blank" rel="noopener noreferrer"'
const renderLinkOpenTag = (href: unknown) =>
  /^(https?|mailto):/i.test(String(href)) ? `<a href="${escapeHtml(String(href))}" ${EXTERNAL_LINK_ATTRIBUTES}>` : '<a>'

rules.link_open = (tokens, index) => renderLinkOpenTag(tokens[index]?.attrGet('href'))
rules.image = (tokens, index) => {
  const source = String(tokens[index]?.attrGet('src'))
  return `${renderLinkOpenTag(source)}${escapeHtml(tokens[index]?.content || source)}</a>`
}
// Headings render as paragraphs, to keep them out of the page's heading hierarchy.
rules.heading_open = () => '<p class="heading">'
rules.heading_close = () => '</p>'
rules.table_open = () => '<div class="table" tabindex="0"><table>'
rules.table_close = () => '</table></div>'
// The content security policy forbids inline styles, so a cell's alignment becomes a class.
rules.th_open = rules.td_open = (tokens, index) =>
  `<${tokens[index]?.tag} class="${String(tokens[index]?.attrGet('style') ?? '').replace('text-align:', '')}">`

export const renderMarkdown = (text: string) => markdown.render(text)
