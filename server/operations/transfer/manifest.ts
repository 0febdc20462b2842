/** The manifest of an exported ZIP: what DSH keeps outside the logs, and a checksum for every other entry. */
import { z } from 'zod'
import { createError } from '../../model/error.ts'
import { parseJsonObject } from '../../model/json.ts'
import { type FileFormat, getCurrentVersion, parseVersioned } from '../../state/versioned-file.ts'

/** The last entry, at the root. A repacked ZIP may have it in a directory, to which its paths are then relative. */
export const MANIFEST_NAME = 'dsh-attic-manifest.json'
/** About 800,000 sessions. V8 cannot parse a much longer string. */
export const MAX_MANIFEST_BYTES = 500 * 2 ** 20

const projectSchema = z.object({
  id: z.string().min(1),
  title: z.string(),
  path: z.string().min(1),
  /** As in DSH's registry: an ISO 8601 time. Null if a database holds the project. */
  createdAt: z.string().nullable(),
  /** In DSH's order. Only sessions that `sessions` lists. */
  sessionIds: z.array(z.string()),
})

const sessionSchema = z.object({
  id: z.string().min(1),
  /** Null for an untitled session. */
  title: z.string().nullable(),
  /** The session's own flag. A subagent is also archived with its parent. */
  archived: z.boolean(),
  archivedAt: z.number().nullable(),
  pinned: z.boolean(),
  /** The order of the pinned sessions, where DSH's registry gives one. */
  pinIndex: z.int().optional(),
  /** The path of its log in the ZIP. Null if the ZIP has only its files under `damaged/`. */
  log: z.string().nullable(),
})

const fileSchema = z.object({
  path: z.string(),
  /** `bytes` and `sha256` describe the uncompressed content. */
  bytes: z.int().nonnegative(),
  sha256: z.string().regex(/^[0-9a-f]{64}$/),
})

/** `kind` is an `OmissionKind`, or one that a later release added. */
const omissionSchema = z.object({ kind: z.string(), count: z.int().optional(), ids: z.array(z.string()).optional() })

/** Unknown keys are dropped, so a field that an older release may ignore needs no new version. */
const manifestSchema = z.object({
  createdAt: z.number(),
  /** `home` and `project` also list a project that has no session. */
  scope: z.enum(['home', 'project', 'sessions']),
  /** In DSH's order. */
  projects: z.array(projectSchema),
  sessions: z.array(sessionSchema),
  files: z.array(fileSchema),
  /** What belongs to `scope` and is not in the ZIP. */
  omitted: z.array(omissionSchema),
})

export type Manifest = z.infer<typeof manifestSchema>
export type ManifestProject = z.infer<typeof projectSchema>
export type ManifestSession = z.infer<typeof sessionSchema>
export type ManifestFile = z.infer<typeof fileSchema>

const MANIFEST_FORMAT: FileFormat<Manifest> = { migrations: [], schema: manifestSchema }
export const MANIFEST_VERSION = getCurrentVersion(MANIFEST_FORMAT)

/** Migrates an older version. Throws a `bad-archive` error if `bytes` is not a manifest, or has a newer version. */
export function parseManifest(bytes: Uint8Array): Manifest {
  const json = parseJsonObject(new TextDecoder().decode(bytes))
  const version = json?.version
  if (typeof version === 'number' && version > MANIFEST_VERSION)
    throw createError('export.newer-manifest', { version, expectedVersion: MANIFEST_VERSION })
  const manifest = parseVersioned(MANIFEST_FORMAT, json)
  if (!manifest) throw createError('export.invalid-manifest', { path: MANIFEST_NAME })
  return manifest
}

/** Reads the content of the manifest's entry, up to `MAX_MANIFEST_BYTES`, and parses it with `parseManifest`. */
export async function readManifest(content: AsyncIterable<Buffer>): Promise<Manifest> {
  const chunks: Buffer[] = []
  let byteCount = 0
  for await (const chunk of content) {
    byteCount += chunk.length
    if (byteCount > MAX_MANIFEST_BYTES) throw createError('export.invalid-manifest', { path: MANIFEST_NAME })
    chunks.push(chunk)
  }
  return parseManifest(Buffer.concat(chunks))
}
