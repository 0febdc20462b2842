/** Truncates `text` to at most `maxLength` UTF-16 code units, without splitting a surrogate pair. */
export function truncateText(text: string, maxLength: number): string {
  return text.length <= maxLength ? text : text.slice(0, maxLength).replace(/[\ud800-\udbff]$/, '')
}

/** Removes line breaks, ANSI colour sequences and other control characters, and truncates to `maxLength`. */
export function toSingleLine(text: string, maxLength: number): string {
  const prefix = truncateText(text.trimStart(), maxLength * 8)
  const line = prefix
    .replace(/\p{Cc}\[[\d;]*m/gu, '')
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .trim()
  return line.length > maxLength ? `${truncateText(line, maxLength - 1).trimEnd()}…` : line
}

/** The last segment of a path from any operating system. */
export const getBaseName = (path: string) => path.split(/[/\\]/).findLast(Boolean) ?? path
