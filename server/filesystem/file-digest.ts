/** Identifies the content of a file that may since have been appended to. */
import { createHash } from 'node:crypto'
import { createReadStream, lstatSync } from 'node:fs'
import { ignoreNotFound } from './read.ts'

export interface FileDigest {
  bytes: number
  sha256: string
}

export async function hashFilePrefix(path: string, byteCount: number): Promise<string> {
  const hash = createHash('sha256')
  if (byteCount) for await (const chunk of createReadStream(path, { end: byteCount - 1 })) hash.update(chunk)
  return hash.digest('hex')
}

export async function computeFileDigest(path: string): Promise<FileDigest> {
  const { size } = lstatSync(path)
  return { bytes: size, sha256: await hashFilePrefix(path, size) }
}

/** `extended` if `path` begins with the content of `digest` and is longer. A missing file is `different`. */
export async function compareWithDigest(path: string, digest: FileDigest): Promise<'equal' | 'extended' | 'different'> {
  const stat = ignoreNotFound(() => lstatSync(path))
  if (!stat?.isFile() || stat.size < digest.bytes || (await hashFilePrefix(path, digest.bytes)) !== digest.sha256)
    return 'different'
  return stat.size === digest.bytes ? 'equal' : 'extended'
}
