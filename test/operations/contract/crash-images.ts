/** Copies a home after each change that an apply makes to the disk. Each copy is what a kill at that point leaves. */
import { cpSync, rmSync } from 'node:fs'
import { basename } from 'node:path'
import { setFilesystemHooks } from '../../faults/support/intercept.mjs'
import { createHome } from '../../support/application.ts'
import type { TestHome } from '../../support/home.ts'

/** The catalog is open in this process, and is rebuilt. The reserve holds no data. */
const isCopied = (path: string) => !/^(catalog\.sqlite.*|reserve)$/.test(basename(path))

function copyHome(source: TestHome): TestHome {
  const copy = createHome()
  for (;;) {
    try {
      cpSync(source.home.root, copy.home.root, { recursive: true, preserveTimestamps: true, filter: isCopied })
      return copy
    } catch (error) {
      // A concurrent call of the same apply has removed a file during the copy.
      if (error.code !== 'ENOENT') throw error
      rmSync(copy.home.root, { recursive: true })
    }
  }
}

export async function captureCrashImages(home: TestHome, runApply: () => Promise<unknown>): Promise<TestHome[]> {
  const images: TestHome[] = []
  function captureImage(_name, [path]) {
    if (!isCopied(String(path))) return
    setFilesystemHooks()
    images.push(copyHome(home))
    setFilesystemHooks({ after: captureImage })
  }
  setFilesystemHooks({ after: captureImage })
  await runApply().finally(() => setFilesystemHooks())
  return images
}
