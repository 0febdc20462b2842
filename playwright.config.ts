// First in every worker: an earlier spec's `rm` would keep the calls that it saw, and hide steps from the kill tests.
import './test/faults/support/intercept.mjs'
import { defineConfig } from '@playwright/test'
import { findChromium } from './e2e/support/browser.ts'

export default defineConfig({
  testDir: 'e2e',
  testMatch: '*.spec.ts',
  globalSetup: ['./e2e/support/dsh-setup.ts', './test/support/compile-cache.ts'],
  fullyParallel: true,
  workers: 2,
  timeout: 90_000,
  expect: { timeout: 15_000 },
  forbidOnly: Boolean(process.env.CI),
  reporter: 'list',
  use: {
    locale: 'en-US',
    screenshot: 'only-on-failure',
    launchOptions: { executablePath: findChromium({ preferHeadlessShell: true }) },
  },
})
