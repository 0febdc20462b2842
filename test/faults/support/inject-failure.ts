import { onTestFinished } from 'vitest'
import { setFilesystemHooks } from './intercept.mjs'

export const createSystemError = (code: string) => Object.assign(new Error(`${code}: injected`), { code })

/**
 * Calls `before`, which may throw, ahead of each filesystem write, until the returned function is called or the test
 * ends.
 */
export function injectFailure(before: (name: string, args: string[]) => unknown) {
  setFilesystemHooks({ before })
  onTestFinished(() => setFilesystemHooks())
  return () => setFilesystemHooks()
}
