/**
 * The working directory of a log replacement in one project's directory, outside DSH's scan. It holds the new logs. A
 * session that changes its location waits in it, beside its previous logs, so that DSH never sees a header that
 * disagrees with its location. Its content alone says how to restore that session, so a lost journal entry loses nothing.
 */
import { hash, randomUUID } from 'node:crypto'
import { mkdirSync } from 'node:fs'
import { rmdir, unlink } from 'node:fs/promises'
import { basename, dirname, join } from 'node:path'
import { renameImmediately, renameWithRetry, syncDirectory } from '../filesystem/durable-write.ts'
import { pathExists } from '../filesystem/paths.ts'
import { readDirectory } from '../filesystem/read.ts'
import { settleAll } from '../filesystem/settle.ts'
import { fingerprintGenerations } from './log-file.ts'
import {
  getStagingDirectory,
  listStagingEntries,
  moveSessionDirectory,
  prepareDestination,
  REPLACEMENT_PREFIX,
} from './session-directory.ts'

/** Hashed, because the name of a session's directory can be as long as a file name may be. */
const getLogPrefix = (version: 'next' | 'previous', directory: string) =>
  `${version}-${hash('sha256', basename(directory))}-`

/** Each `directory` is the location of a session before the replacement. */
export class ReplacementDirectory {
  readonly #path: string

  private constructor(path: string) {
    this.#path = path
  }

  /** `parent` is a project's directory or a batch of the trash. */
  static create(parent: string): ReplacementDirectory {
    const path = join(getStagingDirectory(parent), REPLACEMENT_PREFIX + randomUUID())
    mkdirSync(path, { recursive: true, mode: 0o700 })
    return new ReplacementDirectory(path)
  }

  /** Those that an interrupted replacement left in `parent`. */
  static listIn(parent: string): ReplacementDirectory[] {
    return listStagingEntries(parent)
      .filter((path) => basename(path).startsWith(REPLACEMENT_PREFIX))
      .map((path) => new ReplacementDirectory(path))
  }

  getStagedPath(directory: string, file: string): string {
    return join(this.#path, getLogPrefix('next', directory) + file)
  }

  /**
   * Moves the session to `destination`, and replaces `files` on the way. Returns false if its logs no longer have
   * `fingerprint`. After that or an error, `restoreSession` must follow.
   */
  async relocateSession(
    directory: string,
    destination: string,
    files: string[],
    fingerprint: string,
  ): Promise<boolean> {
    const hiddenPath = this.#getHiddenPath(directory)
    if (destination !== directory) await prepareDestination(destination)
    await renameImmediately(directory, hiddenPath)
    // DSH opens a log by its path for each write, so none can follow this check.
    if (fingerprintGenerations(hiddenPath) !== fingerprint) return false
    for (const file of files) {
      await renameImmediately(join(hiddenPath, file), join(this.#path, getLogPrefix('previous', directory) + file))
      await renameImmediately(this.getStagedPath(directory, file), join(hiddenPath, file))
    }
    await renameImmediately(hiddenPath, destination)
    return true
  }

  /** Reverses a completed `relocateSession`. */
  async revertRelocation(directory: string, destination: string): Promise<void> {
    await renameWithRetry(destination, this.#getHiddenPath(directory))
    await this.restoreSession(directory)
  }

  /** If the session waits here, returns it to `directory` with its previous logs. */
  async restoreSession(directory: string): Promise<void> {
    const hiddenPath = this.#getHiddenPath(directory)
    if (!pathExists(hiddenPath)) return
    const prefix = getLogPrefix('previous', directory)
    for (const { name } of readDirectory(this.#path).filter((entry) => entry.name.startsWith(prefix)))
      await renameWithRetry(join(this.#path, name), join(hiddenPath, name.slice(prefix.length)))
    await moveSessionDirectory(hiddenPath, directory)
    await syncDirectory(dirname(directory))
  }

  /** Throws, and removes nothing, if a session waits here and cannot be restored. */
  async remove(): Promise<void> {
    const parent = dirname(dirname(this.#path))
    const hiddenEntries = readDirectory(this.#path).filter((entry) => entry.isDirectory())
    await settleAll(hiddenEntries.map(({ name }) => this.restoreSession(join(parent, name))))
    await Promise.allSettled(readDirectory(this.#path).map(({ name }) => unlink(join(this.#path, name))))
    await rmdir(this.#path)
  }

  #getHiddenPath(directory: string): string {
    return join(this.#path, basename(directory))
  }
}
