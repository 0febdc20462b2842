/** Matches directories of any platform by their segments, for an import's `directoryMap`. */

const WINDOWS_PATH_PATTERN = /^(?:[a-z]:(?:[\\/]|$)|\\\\)/i

/** The first segment is the root: a drive, `\\` for a UNC path, or '' for `/`. */
function splitPath(path: string): string[] {
  // A backslash is an ordinary character in a POSIX name.
  if (!WINDOWS_PATH_PATTERN.test(path)) return path.split('/').filter((segment, index) => segment || !index)
  const segments = path.split(/[\\/]/).filter(Boolean)
  return path.startsWith('\\\\') ? ['\\\\', ...segments] : segments
}

/** The segments of `directory` after `prefix`, or undefined if it is neither `prefix` nor below it. */
export function getSegmentsAfter(prefix: string, directory: string): string[] | undefined {
  const isWindows = WINDOWS_PATH_PATTERN.test(directory)
  const segments = splitPath(directory)
  const startsWith = (prefixSegments: string[]) =>
    prefixSegments.every((segment, index) =>
      isWindows ? segment.toLowerCase() === segments[index]?.toLowerCase() : segment === segments[index],
    )
  if (!prefix) return undefined
  const otherSpelling = isWindows ? prefix.replaceAll('/', '\\') : prefix.replaceAll('\\', '/')
  const prefixSegments = [prefix, otherSpelling].map(splitPath).find(startsWith)
  return prefixSegments && segments.slice(prefixSegments.length)
}

/** The longest of `keys` that is `directory` or a parent of it, with the segments of `directory` after it. */
export function findMapping(keys: string[], directory: string): { key: string; segments: string[] } | undefined {
  const matches = keys.flatMap((key) => {
    const segments = getSegmentsAfter(key, directory)
    return segments ? [{ key, segments }] : []
  })
  return (
    matches.find(({ key }) => key === directory) ?? matches.sort((a, b) => a.segments.length - b.segments.length)[0]
  )
}
