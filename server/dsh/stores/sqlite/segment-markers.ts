/** Reads the marker files with which the segment store claims session ids, in every schema version. */
import { join } from 'node:path'
import { memoizeByFileVersion, readDirectory, readText } from '../../../filesystem/read.ts'
import { asRecord, asString } from '../../../model/json.ts'

function readMarkerId(path: string): string | undefined {
  try {
    return asString(asRecord(JSON.parse(readText(path) ?? '')).id)
  } catch {
    // The marker may be partially written. It is read again when its directory changes.
    return undefined
  }
}

/** Returns a function that lists the ids claimed in `directory`. */
export function createMarkerIdLister(directory: string): () => string[] {
  // A marker's file name is a hash of its id, so each file needs to be read only once.
  let idsByFileName = new Map<string, string | undefined>()
  return memoizeByFileVersion(directory, () => {
    const markers = readDirectory(directory).filter((entry) => entry.isFile() && entry.name.endsWith('.json'))
    idsByFileName = new Map(
      markers.map(({ name }) => [name, idsByFileName.get(name) ?? readMarkerId(join(directory, name))]),
    )
    return [...idsByFileName.values()].filter((id) => id !== undefined)
  })
}
