/** `npm run bench [-- NAME…]` prints the tables of `docs/performance.md`. Each NAME selects a home or a part. */
import { cpus } from 'node:os'
import { benchmarkBackup } from './backup.ts'
import { benchmarkBrowser } from './browser.ts'
import { HOME_NAMES } from './homes.ts'
import { copyHome, formatValue, printColumns, printTable } from './measure.ts'
import { multiplyHome } from './multiply-home.ts'
import { benchmarkOperations } from './operations.ts'
import { benchmarkDsh, benchmarkQueries } from './queries.ts'
import { benchmarkRelink } from './relink.ts'
import { benchmarkSqlite } from './sqlite.ts'
import { benchmarkWatcher } from './watcher.ts'

const PARTS = ['dsh', 'reading', 'following', 'browser', 'relink', 'backup', 'changing', 'sqlite']
/** It runs only on request, and then without the homes and parts that are not named. */
const isTenfoldSelected = process.argv.includes('tenfold')
const selectNames = <Name extends string>(names: readonly Name[]) => {
  const requestedNames = names.filter((name) => process.argv.includes(name))
  return requestedNames.length || isTenfoldSelected ? requestedNames : names
}
const isPartSelected = (part: string) => selectNames(PARTS).includes(part)

/** Each entry is [result label, home, DSH's baseline metric, minimum ratio of the baseline to the result]. */
const TARGETS = [
  ['A page of 100 rows, slowest filter or sort', 'heavy', 'list', 30],
  ['A page of 100 rows, slowest filter or sort', 'wide', 'list', 300],
  ['First start to all rows listed', 'wide', 'list', 2],
  ['Restart to all rows listed', 'wide', 'list', 10],
  ['First start to fully searchable', 'heavy', 'open', 1.5],
  ['Any 20 messages of the largest log', 'heavy', 'open', 200],
  ['Search, the commonest word', 'heavy', 'list', 10],
  ['Search, a rare word', 'heavy', 'list', 10],
  ['Peak memory (MB)', 'heavy', 'memory', 4],
] as const
const DSH_METRIC_LABELS = { list: 'list', open: 'first open', memory: 'peak' }

console.log(`Node ${process.version}, ${cpus().length} × ${cpus()[0].model}`)
const [dshResults, readingResults, browserResults, changingResults] = [{}, {}, {}, {}]
const [relinkResults, backupResults] = [{}, {}]
for (const name of selectNames(HOME_NAMES)) {
  console.error(`Measuring ${name}…`)
  const copy = await copyHome(name)
  const isComparedWithDsh = ['small', 'heavy', 'wide'].includes(name)
  if (isPartSelected('reading')) readingResults[name] = await benchmarkQueries(copy)
  if (isPartSelected('dsh') && isComparedWithDsh) dshResults[name] = await benchmarkDsh(copy)
  if (isPartSelected('browser') && isComparedWithDsh) browserResults[name] = await benchmarkBrowser(copy)
  if (isPartSelected('relink') && isComparedWithDsh) relinkResults[name] = await benchmarkRelink(copy)
  if (isPartSelected('backup') && name === 'heavy') backupResults[name] = await benchmarkBackup(copy)
  if (isPartSelected('changing') && isComparedWithDsh) changingResults[name] = await benchmarkOperations(copy)
  if (isPartSelected('following')) readingResults[name] = { ...readingResults[name], ...(await benchmarkWatcher(copy)) }
  copy.testHome.remove()
}
if (isTenfoldSelected) {
  console.error('Measuring ten times heavy…')
  const copy = await copyHome('heavy')
  try {
    await multiplyHome(copy, 10)
    backupResults['10 × heavy'] = await benchmarkBackup(copy)
  } finally {
    copy.testHome.remove()
  }
}

const comparisonRows = TARGETS.filter(([label, home]) => dshResults[home] && readingResults[home]?.[label]).map(
  ([label, home, metric, targetRatio]) => {
    const [atticValue, dshValue, unit] = [
      readingResults[home][label],
      dshResults[home][metric],
      metric === 'memory' ? 'MB' : 'ms',
    ]
    const ratio = dshValue / atticValue
    const targetCell = `${targetRatio}×${ratio < targetRatio ? ', **missed**' : ''}`
    return [
      label.replace(' (MB)', ''),
      home,
      formatValue(atticValue, unit),
      `${DSH_METRIC_LABELS[metric]} ${formatValue(dshValue, unit)}`,
      `${formatValue(ratio, '')}×`,
      targetCell,
    ]
  },
)
if (comparisonRows.length)
  printTable('Against DSH', [['', 'Home', 'dsh-attic', 'DSH', 'Ratio', 'Target'], ...comparisonRows])
for (const [title, columns] of Object.entries({
  Reading: readingResults,
  'In the browser': browserResults,
  'Changes and the rest': changingResults,
  Relinking: relinkResults,
  'Backup and restore': backupResults,
})) {
  if (Object.keys(columns).length) printColumns(title, columns)
}
if (isPartSelected('sqlite')) {
  printColumns('SQLite stores', {
    official: await benchmarkSqlite('official', 0),
    'session-rdb': await benchmarkSqlite('rdb3', 3),
    segments: await benchmarkSqlite('segments', 4),
  })
}
