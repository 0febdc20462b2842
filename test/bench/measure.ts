import { cpSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { TestHome } from '../support/home.ts'
import { startServer } from '../support/server.ts'
import { ensureHome, type HomeName } from './homes.ts'

const CACHE_DIRECTORY = fileURLToPath(new URL('../../.cache/bench', import.meta.url))
const UNIT_SUFFIX = / \((MB|kB|%|×)\)$/

export async function measureDuration(action: () => unknown): Promise<number> {
  const startTime = performance.now()
  await action()
  return performance.now() - startTime
}

export const computeMedian = (values: number[]) => values.toSorted((a, b) => a - b)[values.length >> 1]

/** Returns the median of `runCount` results of `measure`, which can vary its input by `runIndex`. */
export async function measureMedian(runCount: number, measure: (runIndex: number) => Promise<number>): Promise<number> {
  const values = []
  for (let runIndex = 0; runIndex < runCount; runIndex++) values.push(await measure(runIndex))
  return computeMedian(values)
}

export const measureMedianDuration = (runCount: number, action: (runIndex: number) => unknown) =>
  measureMedian(runCount, (runIndex) => measureDuration(() => action(runIndex)))

/** `outcomes` is a result of `applyPlan`. */
export function assertAllDone(action: string, outcomes: Record<string, string>): void {
  const failure = Object.values(outcomes).find((outcome) => outcome !== 'done')
  if (failure) throw new Error(`${action}: ${failure}`)
}

export async function waitUntil(predicate: () => unknown, intervalMs = 10): Promise<void> {
  for (const deadline = Date.now() + 300_000; !(await predicate()); await sleep(intervalMs)) {
    if (Date.now() > deadline) throw new Error(`Timed out waiting for ${predicate}`)
  }
}

/** Parses `/proc/<pid>/<file>`. Returns NaN on platforms other than Linux. */
function readProcValue(pid: number, file: string, parse: (text: string) => number): number {
  return process.platform === 'linux' ? parse(readFileSync(`/proc/${pid}/${file}`, 'utf8')) : Number.NaN
}
export const readPeakMegabytes = (pid: number) =>
  readProcValue(pid, 'status', (text) => Number(/VmHWM:\s*(\d+)/.exec(text)[1]) * 0.001024)
export const readCpuMilliseconds = (pid: number) =>
  readProcValue(pid, 'stat', (text) =>
    text
      .slice(text.lastIndexOf(')'))
      .split(' ')
      .slice(12, 14)
      .reduce((sum, ticks) => sum + Number(ticks) * 10, 0),
  )

export type HomeCopy = Awaited<ReturnType<typeof copyHome>>

/** Copies the generated home `name` to a temporary directory. */
export async function copyHome(name: HomeName) {
  const source = await ensureHome(name, CACHE_DIRECTORY)
  const testHome = new TestHome()
  cpSync(source.directory, testHome.home.root, { recursive: true, preserveTimestamps: true })
  const args = ['--home', testHome.home.root]
  return {
    ...source,
    name,
    testHome,
    args,
    startServer: (options = {}) => startServer(args, options),
    removeAtticDirectory: () => rmSync(testHome.home.attic, { recursive: true, force: true }),
    catalogPath: join(testHome.home.attic, 'catalog.sqlite'),
  }
}

export function formatValue(value: number, unit = 'ms'): string {
  if (unit === 'ms' && value >= 1000) return `${(value / 1000).toFixed(value < 10_000 ? 2 : 1)} s`
  return `${value.toFixed(value < 10 ? 1 : 0)} ${unit}`.trim().replace(' ×', '×')
}

/** Prints a Markdown table for the docs. `rows[0]` is the header. */
export function printTable(title: string, rows: string[][]): void {
  const widths = rows[0].map((_, column) => Math.max(...rows.map((row) => row[column].length)))
  const formatRow = (cells: string[]) => `| ${cells.map((cell, column) => cell.padEnd(widths[column])).join(' | ')} |`
  console.log(
    `\n### ${title}\n\n${[formatRow(rows[0]), formatRow(widths.map((width) => '-'.repeat(width))), ...rows.slice(1).map(formatRow)].join('\n')}`,
  )
}

/** Prints one row per result label in any of `columns`. A label's suffix, such as `(MB)`, sets its unit. */
export function printColumns(title: string, columns: Record<string, Record<string, number>>): void {
  const labels = [...new Set(Object.values(columns).flatMap(Object.keys))]
  const formatCell = (label: string, value?: number) =>
    value === undefined ? '' : formatValue(value, UNIT_SUFFIX.exec(label)?.[1])
  const rows = labels.map((label) => [
    label.replace(UNIT_SUFFIX, ''),
    ...Object.values(columns).map((results) => formatCell(label, results[label])),
  ])
  printTable(title, [['', ...Object.keys(columns)], ...rows])
}
