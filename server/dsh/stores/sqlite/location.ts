/** A database session's location is `sqlite:<URI-encoded file>#<id>`, which is never a valid absolute path. */
const LOCATION_SCHEME = 'sqlite:'

export const formatSqliteLocation = (file: string, id: string) => `${LOCATION_SCHEME}${encodeURIComponent(file)}#${id}`

export const parseSessionId = (location: string) => location.slice(location.indexOf('#') + 1)

/** Returns undefined for a JSONL location. */
export function parseDatabasePath(location: string): string | undefined {
  return location.startsWith(LOCATION_SCHEME)
    ? decodeURIComponent(location.slice(LOCATION_SCHEME.length, location.indexOf('#')))
    : undefined
}
