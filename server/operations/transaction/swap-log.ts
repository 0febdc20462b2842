/** The one step of a replacement that DSH can see. */
import { lstatSync } from 'node:fs'
import { link } from 'node:fs/promises'
import { dirname } from 'node:path'
import { fingerprintGenerations } from '../../dsh/log-file.ts'
import { renameWithRetry } from '../../filesystem/durable-write.ts'

/**
 * Renames `stagedPath` over the log at `path`, unless the logs of its directory no longer have `fingerprint`. Returns
 * whether the log is replaced.
 *
 * A DSH that takes no lease can append between that check and the rename. A hard link keeps the old file reachable
 * meanwhile, so that such a write is detected and the old file is put back.
 */
export async function swapLog(path: string, stagedPath: string, fingerprint: string): Promise<boolean> {
  const linkPath = `${stagedPath}.previous`
  const { size, mtimeMs } = lstatSync(path)
  // Some file systems have no hard links. The fingerprint is then the only check.
  await link(path, linkPath).catch(() => {})
  if (fingerprintGenerations(dirname(path)) !== fingerprint) return false
  await renameWithRetry(stagedPath, path)
  const previous = lstatSync(linkPath, { throwIfNoEntry: false })
  if (!previous || (previous.size === size && previous.mtimeMs === mtimeMs)) return true
  await renameWithRetry(linkPath, path)
  return false
}
