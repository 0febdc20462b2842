/** Lists the paths that typed or pasted text may stand for. It does not read the disk. */
import { fileURLToPath } from 'node:url'
import { expandTilde } from './paths.ts'

/** Bidirectional controls, zero-width spaces and the byte order mark. Windows' dialogs add them to a copied path. */
const INVISIBLE_MARKS = /[\p{Bidi_Control}\u200b\u2060\ufeff]/gu
const PADDING = /[\s\p{Bidi_Control}\u200b\u2060]/u
const QUOTED_TEXT = /^(?:["“”„＂](.*)["“”＂]|['‘’＇](.*)['‘’＇]|`(.*)`|「(.*)」|«(.*)»)$/s
/** One part of a POSIX shell word: an escaped character, a quoted string, or the unescaped white space at its end. */
const SHELL_PART = /\\(.)|'([^']*)'|"((?:\\.|[^"\\])*)"|\s+$/gs

function trimPadding(text: string): string {
  const characters = text.split('')
  const isContent = (character: string) => !PADDING.test(character)
  return text.slice(characters.findIndex(isContent), characters.findLastIndex(isContent) + 1)
}

/** Each step removes more of the padding, so that a name that ends in a space survives a pasted line break. */
function listTrimmedForms(text: string): string[] {
  const withoutStart = text.trimStart()
  return [text, withoutStart.replace(/[\r\n]+$/, ''), withoutStart.replace(/(?:\r\n|\s)$/, ''), trimPadding(text)]
}

const removeQuotes = (text: string) => QUOTED_TEXT.exec(text)?.slice(1).join('') ?? text

const parseShellWord = (text: string) =>
  text
    .trimStart()
    .replace(
      SHELL_PART,
      (_, escaped?: string, singleQuoted?: string, doubleQuoted?: string) =>
        escaped ?? singleQuoted ?? doubleQuoted?.replace(/\\([$`"\\])/g, '$1') ?? '',
    )

/** Returns `text` itself unless it is a `file:` URL that names a path on this platform. */
function convertFileUrl(text: string, isWindows: boolean): string {
  if (!/^file:\//i.test(text)) return text
  try {
    // The URL parser would drop a query, a fragment and white space, and so name another directory.
    return fileURLToPath(text.replace(/[#?\s]|%(?![\da-f]{2})/gi, encodeURIComponent), { windows: isWindows })
  } catch {
    // The caller reports the URL as the path of another platform.
    return text
  }
}

/** Returns the distinct candidates for `text`, from the most literal to the most normalized. Some may be relative. */
export function listPathCandidates(text: string, isWindows: boolean, userHome?: string): string[] {
  const forms = [text, text.replace(INVISIBLE_MARKS, '')].flatMap((form) => [
    ...listTrimmedForms(form),
    ...listTrimmedForms(removeQuotes(trimPadding(form))),
  ])
  // On Windows a backslash is the separator.
  const shellWords = isWindows ? [] : forms.filter((form) => form.includes('\\') || /^\s*~\/["']/.test(form))
  // A Chinese input method types the full-width tilde.
  const paths = [...forms, ...shellWords.map(parseShellWord)].map((form) =>
    expandTilde(convertFileUrl(form, isWindows).replace(/^～(?=$|[/\\])/, '~'), userHome),
  )
  return [...new Set(paths)]
}
