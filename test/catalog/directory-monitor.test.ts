import { afterEach, beforeEach, expect, test, vi } from 'vitest'
import { DirectoryMonitor } from '../../server/catalog/directory-monitor.ts'

beforeEach(() => vi.useFakeTimers())
afterEach(() => vi.useRealTimers())

/** A check of a path under `/mnt` stays pending until `resumeMounts` is called. */
function createMonitor() {
  const { promise, resolve: resumeMounts } = Promise.withResolvers<void>()
  const readState = vi.fn(async (path: string) => {
    if (path.startsWith('/mnt/')) await promise
    return { status: 'present', realPath: path }
  })
  const onChange = vi.fn()
  const monitor = new DirectoryMonitor(onChange, readState)
  const listStatuses = (paths: string[]) => paths.map((path) => monitor.getState(path).status)
  return { monitor, readState, onChange, resumeMounts, listStatuses }
}

test('a mount that does not respond delays one request, and is checked again only after it has responded', async () => {
  const { monitor, readState, onChange, resumeMounts, listStatuses } = createMonitor()
  const paths = ['/mnt/a/first', '/mnt/a/second', '/local/project']
  await Promise.all([monitor.refreshStates(paths), vi.advanceTimersByTimeAsync(1000)])
  await monitor.refreshStates(paths)
  expect(listStatuses(paths)).toEqual(['unchecked', 'unchecked', 'present'])
  expect(readState.mock.calls.flat().filter((path) => path.startsWith('/mnt/'))).toEqual(['/mnt/a/first'])

  expect(onChange).not.toHaveBeenCalled()
  resumeMounts()
  await vi.advanceTimersByTimeAsync(0)
  expect(onChange).toHaveBeenCalledOnce()
  await monitor.refreshStates(paths)
  expect(listStatuses(paths)).toEqual(['present', 'present', 'present'])
})

test('stalled checks occupy at most two threads', async () => {
  const { monitor, readState, listStatuses } = createMonitor()
  const paths = ['a', 'b', 'c', 'd'].map((name) => `/mnt/${name}/project`)
  await Promise.all([monitor.refreshStates(paths), vi.advanceTimersByTimeAsync(5000)])
  await monitor.refreshStates(paths)
  expect(readState).toHaveBeenCalledTimes(2)
  expect(new Set(listStatuses(paths))).toEqual(new Set(['unchecked']))
})

test('the first state of a directory is a change only if it was requested before it was known', async () => {
  const { monitor, onChange, listStatuses } = createMonitor()
  await monitor.refreshStates(['/local/first'])
  expect(listStatuses(['/local/first', '/local/second'])).toEqual(['present', 'unchecked'])
  expect(onChange).not.toHaveBeenCalled()
  await monitor.refreshStates(['/local/first', '/local/second'])
  expect(onChange).toHaveBeenCalledOnce()
})
