/** Playwright fixtures: a temporary home, and DSH processes on it that are killed when the test ends. */
import { test as base } from '@playwright/test'
import { TestHome } from '../../test/support/home.ts'
import { type Dsh, type DshOptions, startDsh } from './dsh.ts'

export const test = base.extend<{ home: TestHome; startDsh: (options?: DshOptions) => Promise<Dsh> }>({
  home: async ({}, use) => {
    const home = new TestHome()
    await use(home)
    home.remove()
  },
  startDsh: async ({ home }, use) => {
    const instances: Dsh[] = []
    await use(async (options) => {
      const dsh = await startDsh(home, options)
      instances.push(dsh)
      return dsh
    })
    await Promise.all(instances.map((dsh) => dsh.kill()))
  },
})
