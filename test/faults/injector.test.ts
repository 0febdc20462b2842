import { existsSync, rmSync } from 'node:fs'
import { cp, rm } from 'node:fs/promises'
import { dirname } from 'node:path'
import { expect, test } from 'vitest'
import { createHome } from '../support/application.ts'
import { createSystemError, injectFailure } from './support/inject-failure.ts'

test.each([
  ['fs.promises.cp', (directory) => cp(directory, `${directory}-copy`, { recursive: true })],
  ['fs.promises.rm', (directory) => rm(directory, { recursive: true })],
  ['fs.rmSync', async (directory) => rmSync(directory, { recursive: true })],
])('the fault injector fails %s before it changes the disk', async (_name, changeDisk) => {
  const file = createHome().writeFile('directory/file', 'content')
  injectFailure(() => {
    throw createSystemError('EIO')
  })
  await expect(changeDisk(dirname(file))).rejects.toThrow('EIO')
  expect([existsSync(file), existsSync(`${dirname(file)}-copy`)]).toEqual([true, false])
})
