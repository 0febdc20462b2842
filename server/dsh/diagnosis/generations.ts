/** The logs in one session directory, and which of them each release reads. */
import { lstatSync } from 'node:fs'
import { join } from 'node:path'
import { readDirectory } from '../../filesystem/read.ts'
import { type DshRelease, RELEASE_FORMATS } from '../../model/diagnosis.ts'
import { type LogName, parseLogName } from '../layout.ts'

export interface Generation extends LogName {
  name: string
  path: string
}

/**
 * Newest first. Of two encodings of one format, only the compressed one. The catalog has checked where a link to the
 * newest leads, and any other link is left out.
 */
export function listGenerations(directory: string): Generation[] {
  return readDirectory(directory)
    .flatMap(({ name }) => {
      const logName = parseLogName(name)
      return logName ? { ...logName, name, path: join(directory, name) } : []
    })
    .sort((a, b) => b.version - a.version || Number(b.compressed) - Number(a.compressed))
    .filter(({ version }, index, generations) => version !== generations[index - 1]?.version)
    .filter(({ path }, index) => index === 0 || lstatSync(path).isFile())
}

/** 0.1.0 knows only one file name. Later releases take the newest generation, and never fall back to an older one. */
export function findGeneration<Log extends Pick<LogName, 'version'>>(logs: Log[], release: DshRelease) {
  const log = release === '0.1.0' ? logs.at(-1) : logs[0]
  return log && log.version <= RELEASE_FORMATS[release] ? log : undefined
}
