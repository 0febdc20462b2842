/** fast-check arbitraries for valid logs, and for mutations that apply to any log. */
import * as fc from 'fast-check'
import type { LogPlan } from './log-generator.ts'
import type { RawLog, Row } from './raw-log.ts'

const turnArbitrary = fc.record(
  {
    toolCount: fc.nat(2),
    hasRetry: fc.boolean(),
    hasImage: fc.boolean(),
    prunesResult: fc.boolean(),
    followedBy: fc.constantFrom('command', 'compaction', 'rewind', 'rename'),
  },
  { requiredKeys: [] },
)

export const createPlanArbitrary = (version: number): fc.Arbitrary<LogPlan> =>
  fc
    .record({
      turns: fc.array(turnArbitrary, { minLength: 1, maxLength: 3 }),
      kind: fc.constantFrom('root', 'root', 'fork', 'subagent', 'seeded-subagent'),
      endsAfter: fc.option(
        fc.constantFrom('user/message', 'assistant/chunk', 'assistant/message', 'tool/call', 'tool/result', 'step/end'),
        { freq: 2, nil: undefined },
      ),
    })
    .map(({ turns, kind, endsAfter }) => ({
      version,
      turns,
      endsAfter,
      isSubagent: kind.endsWith('subagent'),
      inheritedTurnCount: { fork: 1, 'seeded-subagent': turns.length - 1 }[kind],
    }))

export interface Mutation {
  operation: 'delete-row' | 'duplicate-row' | 'swap-rows' | 'corrupt-row' | 'add-key' | 'remove-key' | 'retype-key'
  /** The selectors are indexes, modulo the number of candidates. Choosing the type first favours rare events. */
  typeSelector: number
  rowSelector: number
  keySelector: number
  value: unknown
}

const selectorArbitrary = fc.noBias(fc.nat(9999))

export const mutationArbitrary: fc.Arbitrary<Mutation> = fc.record({
  operation: fc.constantFrom(
    'delete-row',
    'duplicate-row',
    'swap-rows',
    'corrupt-row',
    'add-key',
    'remove-key',
    'retype-key',
  ),
  typeSelector: selectorArbitrary,
  rowSelector: selectorArbitrary,
  keySelector: selectorArbitrary,
  value: fc.constantFrom(null, '', 'other', 0, 1, -1, 1.5, 9999, true, [], {}),
})

const selectItem = <T>(items: T[], selector: number): T => items[selector % items.length]
const isContainer = (value: unknown) => typeof value === 'object' && value !== null

/** Returns every property of `container` at any depth. */
function listProperties(container: Row, path = ''): { container: Row; key: string; path: string }[] {
  return Object.entries(container).flatMap(([key, value]) => [
    { container, key, path: `${path}.${key}` },
    ...(isContainer(value) ? listProperties(value, `${path}.${key}`) : []),
  ])
}

function mutateKey(row: Row, { operation, keySelector, value }: Mutation): string {
  const properties = listProperties(row)
  const candidates =
    operation === 'add-key' ? properties.filter(({ container }) => !Array.isArray(container)) : properties
  const { container, key, path } = selectItem(candidates, keySelector)
  if (operation === 'add-key') container.extra = structuredClone(value)
  else if (operation === 'retype-key') container[key] = structuredClone(value)
  else if (Array.isArray(container)) container.splice(Number(key), 1)
  else delete container[key]
  if (operation === 'remove-key') return path
  return `${operation === 'add-key' ? path.replace(/[^.]+$/, 'extra') : path} = ${JSON.stringify(value)}`
}

/** Applies `mutation` to the rows of `log` in place, and returns a description for failure messages. */
export function applyMutation({ rows }: RawLog, mutation: Mutation): string {
  const { operation, typeSelector, rowSelector, keySelector } = mutation
  const rowsByType = Map.groupBy(rows.filter(isContainer), ({ type }) => type)
  const row = selectItem(selectItem([...rowsByType.values()], typeSelector), rowSelector)
  const index = rows.indexOf(row)
  const description = `${operation} ${row.type} at seq ${row.seq ?? row.seq0}`
  const line = JSON.stringify(row)
  if (operation === 'delete-row') rows.splice(index, 1)
  else if (operation === 'duplicate-row') rows.splice(index, 0, JSON.parse(line))
  else if (operation === 'swap-rows') rows.splice(index, 2, ...rows.slice(index, index + 2).reverse())
  else if (operation === 'corrupt-row') rows[index] = line.slice(0, keySelector % line.length).toWellFormed()
  else return `${description}: ${mutateKey(row, mutation)}`
  return description
}
