/**
 * Installs and uninstalls the bridge. DSH can start from every intermediate state: the bridge's files are written
 * before the patch row that references them, and removed after it.
 */

import { createHash } from 'node:crypto'
import { existsSync, lstatSync, readFileSync } from 'node:fs'
import { rm } from 'node:fs/promises'
import { join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { pathToFileURL } from 'node:url'
import pLimit from 'p-limit'
import type { DiscoveryRecord } from '../../bridge/protocol.ts'
import { listTemporaryFiles, syncDirectory, writeFileAtomically } from '../../filesystem/durable-write.ts'
import { ignoreNotFound, readDirectory, readText } from '../../filesystem/read.ts'
import { createError, describeError, hasMessageCode } from '../../model/error.ts'
import type { Status } from '../../model/status.ts'
import { PATCH_FILE } from '../config/profiles.ts'
import type { Home } from '../home.ts'
import { removeIfEmpty } from '../session-directory.ts'
import { readDiscoveryRecords } from './bridge-client.ts'
import { bundleBridge } from './bridge-source.ts'

const BRIDGE_FILE_PREFIX = 'dsh-attic-bridge-'
const BRIDGE_FILE_NAME = new RegExp(`^${BRIDGE_FILE_PREFIX}[\\da-f]+\\.mjs(\\.\\d+)?$`)
/**
 * From DSH 0.1.5, each model request reads the `package.json` nearest to each plugin, and fails if that has a `name`
 * but no `version`. This manifest shadows any in the home's ancestors. It has no `name`, so the request does not report
 * it.
 */
const MANIFEST = '{ "type": "module" }\n'
/** The timeout for a running DSH to load a replaced bridge. Only `dsh web` does so without a restart. */
const RELOAD_TIMEOUT_MS = 3000
const BYTE_ORDER_MARK = '\xEF\xBB\xBF'

/** Not under `attic/`, which the user may delete. The bridge derives the home from this location. */
const getBridgeDirectory = (home: Home) => join(home.root, 'dsh-attic-bridge')
const getManifestPath = (home: Home) => join(getBridgeDirectory(home), 'package.json')
const getPatchPath = (home: Home) => join(home.root, PATCH_FILE)
/** Decodes as Latin-1, one character per byte, so that comments in any encoding are written back unchanged. */
const readPatch = (home: Home) => ignoreNotFound(() => readFileSync(getPatchPath(home), 'latin1')) ?? ''

let cachedSource: Promise<string> | undefined

/** The file name includes a content hash, because a running DSH never loads the same file name twice. */
async function getCurrentBridge(home: Home) {
  cachedSource ??= bundleBridge()
  const code = await cachedSource
  const hash = createHash('sha256').update(code).digest('hex').slice(0, 12)
  const path = join(getBridgeDirectory(home), `${BRIDGE_FILE_PREFIX}${hash}.mjs`)
  return { code, path, url: pathToFileURL(path).href }
}

export async function getBridgeStatus(home: Home): Promise<Status['bridge']> {
  const patchText = readPatch(home).replace(/^\s*#.*/gm, '')
  if (!patchText.includes(BRIDGE_FILE_PREFIX)) return 'absent'
  const { path, url } = await getCurrentBridge(home)
  const hasFiles = existsSync(path) && readText(getManifestPath(home)) === MANIFEST
  return patchText.includes(url) && hasFiles ? 'installed' : 'outdated'
}

/**
 * Applies `edit` in memory and returns a function that saves it, so an uneditable patch file fails before any write.
 */
function preparePatch(home: Home, edit: (text: string) => string): () => Promise<void> {
  const path = getPatchPath(home)
  const originalText = readPatch(home)
  const byteOrderMark = originalText.startsWith(BYTE_ORDER_MARK) ? BYTE_ORDER_MARK : ''
  let editedText: string
  try {
    editedText = edit(originalText.slice(byteOrderMark.length))
  } catch (error) {
    throw createError('config.not-editable', { path, cause: describeError(error) })
  }
  return async () => {
    if (byteOrderMark + editedText === originalText) return
    if (editedText !== '' || lstatSync(path).isSymbolicLink())
      return writeFileAtomically(path, Buffer.from(byteOrderMark + (editedText || '[]\n'), 'latin1'), {
        keepMode: true,
      })
    await rm(path)
    await syncDirectory(home.root)
  }
}

/**
 * Removes the bridge bundles other than `exceptPath`, including those in `home.root`, where dsh-attic 0.1.0 put them.
 */
async function removeBridgeFiles(home: Home, exceptPath?: string): Promise<void> {
  const paths = [home.root, getBridgeDirectory(home)].flatMap((directory) =>
    readDirectory(directory).flatMap(({ name }) => (BRIDGE_FILE_NAME.test(name) ? join(directory, name) : [])),
  )
  for (const path of paths) if (path !== exceptPath) await rm(path, { force: true })
}

const runExclusive = pLimit(1)

function runInstallOperation(verb: 'connect' | 'disconnect', operation: () => Promise<void>): Promise<void> {
  return runExclusive(operation).catch((error) => {
    throw hasMessageCode(error, 'config.not-editable')
      ? error
      : createError(`bridge.${verb}-failed`, { cause: describeError(error) })
  })
}

/** Also replaces an outdated bridge. A running DSH loads the new one asynchronously, after this resolves. */
export function installBridge(home: Home): Promise<void> {
  return runInstallOperation('connect', async () => {
    const [{ addBridgeRow }, { code, path, url }] = await Promise.all([
      import('../config/patch-editor.ts'),
      getCurrentBridge(home),
    ])
    const savePatch = preparePatch(home, (text) => addBridgeRow(text, url))
    await writeFileAtomically(getManifestPath(home), MANIFEST)
    await writeFileAtomically(path, code)
    await savePatch()
    await removeBridgeFiles(home, path)
  })
}

/** Waits until each process in `oldDiscoveryRecords` announces only a new bridge, for at most `RELOAD_TIMEOUT_MS`. */
async function waitForReload(home: Home, oldDiscoveryRecords: DiscoveryRecord[]): Promise<void> {
  for (const deadline = performance.now() + RELOAD_TIMEOUT_MS; performance.now() < deadline; await setTimeout(25)) {
    const discoveryRecords = readDiscoveryRecords(home)
    const isReplaced = ({ pid, token }: DiscoveryRecord) =>
      discoveryRecords.some((bridge) => bridge.pid === pid) &&
      discoveryRecords.every((bridge) => bridge.token !== token)
    if (oldDiscoveryRecords.every(isReplaced)) return
  }
}

/** Replaces an outdated bridge and waits for DSH to reload it, so that the reload cannot interrupt an operation. */
export async function upgradeBridge(home: Home): Promise<void> {
  const bridgeStatus = await getBridgeStatus(home)
  if (bridgeStatus === 'installed') await removeBridgeFiles(home, (await getCurrentBridge(home)).path)
  if (bridgeStatus !== 'outdated') return
  const oldDiscoveryRecords = readDiscoveryRecords(home)
  await installBridge(home)
  await waitForReload(home, oldDiscoveryRecords)
}

export function uninstallBridge(home: Home): Promise<void> {
  return runInstallOperation('disconnect', async () => {
    const { removeBridgeRow } = await import('../config/patch-editor.ts')
    if (readPatch(home).includes(BRIDGE_FILE_PREFIX)) await preparePatch(home, removeBridgeRow)()
    await removeBridgeFiles(home)
    const directory = getBridgeDirectory(home)
    for (const path of [...listTemporaryFiles(directory), getManifestPath(home)]) await rm(path, { force: true })
    await removeIfEmpty(directory)
  })
}
