/** The manifests of an archive, with their paths resolved against the directories that they are in. */
import { createHash } from 'node:crypto'
import { type CodedMessage, createMessage } from '../../model/messages/message.ts'
import { MANIFEST_NAME, type Manifest, type ManifestProject, type ManifestSession, readManifest } from './manifest.ts'
import type { ArchiveEntry } from './zip-reader.ts'

export interface BackupSession extends Omit<ManifestSession, 'title'> {
  /** The manifest has its project, if it had one. So if no project lists it, it was unregistered. */
  isProjectKnown: boolean
}

/** Empty for an archive without a manifest. Several backups that were packed into one archive are merged. */
export interface BackupIndex {
  createdAt: number | undefined
  projects: ManifestProject[]
  sessions: Map<string, BackupSession>
  /** The SHA-256 of each listed file, by its name in the archive. */
  checksums: Map<string, string>
  omitted: Manifest['omitted']
}

/** A home without any project may be one whose registry was lost, or that DSH has not grouped yet. */
const areProjectsKnown = ({ scope, projects, omitted }: Manifest) =>
  (scope === 'project' || (scope === 'home' && projects.length > 0)) &&
  !omitted.some(({ kind }) => kind === 'registry-unreadable')

export async function readBackupIndex(entries: ArchiveEntry[]): Promise<BackupIndex> {
  const index: BackupIndex = {
    createdAt: undefined,
    projects: [],
    sessions: new Map(),
    checksums: new Map(),
    omitted: [],
  }
  for (const { name, readContent } of entries.filter(({ kind }) => kind.type === 'manifest')) {
    const manifest = await readManifest(readContent())
    const { createdAt, projects, sessions, files, omitted } = manifest
    const isProjectKnown = areProjectsKnown(manifest)
    const prefix = name.slice(0, -MANIFEST_NAME.length)
    index.createdAt = Math.max(createdAt, index.createdAt ?? createdAt)
    index.projects = index.projects.concat(projects)
    index.omitted = index.omitted.concat(omitted)
    for (const { title: _title, log, ...session } of sessions)
      index.sessions.set(session.id, { ...session, log: log && prefix + log, isProjectKnown })
    for (const { path, sha256 } of files) index.checksums.set(prefix + path, sha256)
  }
  return index
}

export async function hashContent(content: AsyncIterable<Buffer>): Promise<string> {
  const hash = createHash('sha256')
  for await (const chunk of content) hash.update(chunk)
  return hash.digest('hex')
}

export const describeMismatch = (path: string): CodedMessage =>
  createMessage('import.checksum-mismatch', { path, name: MANIFEST_NAME })
