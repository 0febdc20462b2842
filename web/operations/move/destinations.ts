/** The options of the move dialog for the text in its field. */
import type { Project } from '../../../server/model/session.ts'
import { shortenPath } from '../../i18n/format.ts'

export interface Destination {
  /** A project's path, or the text as typed. */
  directory: string
  /** Undefined for a typed directory. */
  title?: string
}

/** Matches the start of an absolute path of any platform, after an optional quote. */
const PATH_START_PATTERN = /^\s*["'“‘]?(?:[~～/\\]|[a-z]:[/\\]|file:)/i

const normalizeText = (text: string) => text.normalize('NFKC').toLowerCase().trim()

/**
 * Returns the projects whose title or path contains `text`, best match first. A typed directory precedes them, so that
 * Enter never selects a project whose path only starts with it.
 */
export function listDestinations(projects: Project[], text: string): Destination[] {
  const query = normalizeText(text)
  const isPath = PATH_START_PATTERN.test(text)
  const matches = projects.flatMap(({ title, path }) => {
    if (path === null) return []
    const name = normalizeText(title)
    const rank = [
      name === query,
      name.startsWith(query),
      name.includes(query),
      normalizeText(shortenPath(path)).includes(query),
      isPath && normalizeText(path).includes(query),
    ].indexOf(true)
    return rank < 0 ? [] : { directory: path, title, rank }
  })
  const hasTypedDirectory = isPath || (!matches.length && /[/\\]/.test(text))
  return [...(hasTypedDirectory ? [{ directory: text }] : []), ...matches.sort((a, b) => a.rank - b.rank)]
}
