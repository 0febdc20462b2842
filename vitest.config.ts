import { defineConfig } from 'vitest/config'

/** Fault injection, fuzzing, the built command and large archives. `npm run check` runs every other spec. */
const SLOW_SPECS = [
  'test/{faults,cli,operations/transfer}/**/*.test.ts',
  'test/dsh/repair/{damage-kinds,mutated-logs}.test.ts',
]

export default defineConfig({
  test: {
    globalSetup: ['./e2e/support/dsh-setup.ts', './test/support/compile-cache.ts'],
    // The default leaves one core unused, which is half of a two-core machine.
    maxWorkers: '100%',
    testTimeout: 60_000,
    hookTimeout: 60_000,
    // Projects start in order of name. With the short specs last, no core idles at the end.
    projects: [
      { extends: true, test: { name: 'extended', include: SLOW_SPECS } },
      { extends: true, test: { name: 'quick', include: ['test/**/*.test.ts'], exclude: SLOW_SPECS } },
    ],
  },
})
