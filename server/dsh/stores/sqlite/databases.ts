/** Finds the session databases of a home, including unsupported and unreadable ones. */
import { realpathSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { ignoreNotFound } from '../../../filesystem/read.ts'
import { createError, describeError } from '../../../model/error.ts'
import type { CodedMessage } from '../../../model/messages/message.ts'
import type { Home } from '../../home.ts'
import { UnsupportedStoreError } from './detect-dialect.ts'
import { memoizeEqual } from './memoize-equal.ts'
import { createMarkerIdLister } from './segment-markers.ts'
import { getSqliteStore, type SqliteStore } from './sqlite-store.ts'

export interface SessionDatabase {
  file: string
  /** Set if and only if `problem` is not. */
  store?: SqliteStore
  problem?: { code: 'store-unsupported' | 'store-unreadable'; cause: CodedMessage }
  /** The ids of its sessions, as far as they are known. They take precedence over JSONL logs with the same id. */
  ownedIds: string[]
}

const DATABASE_FILE_NAME = 'sessions.sqlite'
const NO_IDS: string[] = []

/** Creates a function that returns the union of two id lists, memoized on the identity of both arrays. */
function createIdMerger(): (first: string[], second: string[]) => string[] {
  let inputs = [NO_IDS, NO_IDS]
  let merged = NO_IDS
  const mergeIds = memoizeEqual(() => [...new Set(inputs.flat())])
  return (first, second) => {
    if (first === inputs[0] && second === inputs[1]) return merged
    inputs = [first, second]
    merged = mergeIds()
    return merged
  }
}

/** Creates a function that inspects the database at `path`. If `isUserSpecified`, a missing file is a `problem`. */
function createPathProbe(
  path: string,
  isUserSpecified: boolean,
  listClaimedIds = () => NO_IDS,
): () => SessionDatabase | undefined {
  const mergeIds = createIdMerger()
  // The last ids read. The database still owns these sessions while it is unreadable.
  let ids = NO_IDS
  return () => {
    let claimedIds = NO_IDS
    let file = path
    try {
      claimedIds = listClaimedIds()
      if (!ignoreNotFound(() => statSync(path, { throwIfNoEntry: false }))) {
        if (!isUserSpecified && !claimedIds.length) return undefined
        throw createError('database.missing-file')
      }
      file = realpathSync.native(path)
      const store = getSqliteStore(file)
      ids = store.listIds()
      return { file, store, ownedIds: mergeIds(ids, claimedIds) }
    } catch (error) {
      const isUnsupported = error instanceof UnsupportedStoreError
      if (isUnsupported) ids = error.ownedIds
      const code = isUnsupported ? 'store-unsupported' : 'store-unreadable'
      return { file, problem: { code, cause: describeError(error) }, ownedIds: mergeIds(ids, claimedIds) }
    }
  }
}

function createHomeProbe(home: Home): () => SessionDatabase[] {
  const segmentsDirectory = join(home.sessions, '.segments')
  const probes = [
    createPathProbe(join(segmentsDirectory, DATABASE_FILE_NAME), false, createMarkerIdLister(segmentsDirectory)),
    createPathProbe(join(home.sessions, DATABASE_FILE_NAME), false),
    createPathProbe(join(home.root, DATABASE_FILE_NAME), false),
    ...(home.store ? [createPathProbe(home.store, true)] : []),
  ]
  return memoizeEqual(() =>
    probes
      .flatMap((probePath) => probePath() ?? [])
      .filter(({ file }, index, databases) => databases.findIndex((other) => other.file === file) === index),
  )
}

const probesByHome = new Map<string, () => SessionDatabase[]>()

/** While nothing changes, costs only a few `stat` calls and returns the same array. */
export function findDatabases(home: Home): SessionDatabase[] {
  const key = JSON.stringify([home.root, home.sessions, home.store])
  const probeHome = probesByHome.get(key) ?? createHomeProbe(home)
  probesByHome.set(key, probeHome)
  return probeHome()
}
