/** Detects whether DSH is running on a home, and selects the adapter. An indeterminate state counts as running. */
import { type BridgeState, type DiscoveryRecord, PROTOCOL_VERSION } from '../../bridge/protocol.ts'
import { findReleaseByFormat } from '../../model/diagnosis-report.ts'
import { getErrorMessage } from '../../model/error.ts'
import type { SessionActivity } from '../../model/session.ts'
import type { ConnectedDsh, DshRuntimeState } from '../adapters/adapter.ts'
import { BridgeAdapter } from '../adapters/bridge-adapter.ts'
import { FileAdapter } from '../adapters/file-adapter.ts'
import { GuardedAdapter } from '../adapters/guarded-adapter.ts'
import type { Home } from '../home.ts'
import { callBridge, isConnectionClosedError, readDiscoveryRecords } from './bridge-client.ts'
import { getBridgeStatus } from './bridge-install.ts'
import { readProcessTable } from './process-table.ts'
import { findDshProcesses } from './processes.ts'

interface BridgeProbe {
  discoveryRecord: DiscoveryRecord
  /** Undefined if the bridge has another protocol version or its `state` request failed. */
  state?: BridgeState
}

async function probeBridge(discoveryRecord: DiscoveryRecord): Promise<BridgeProbe[]> {
  if (discoveryRecord.protocol !== PROTOCOL_VERSION) return [{ discoveryRecord }]
  try {
    return [{ discoveryRecord, state: await callBridge(discoveryRecord, 'state', null) }]
  } catch (error) {
    // A bridge that fails to answer has no `state`, so changes are refused as `dsh-running`.
    return isConnectionClosedError(error) ? [] : [{ discoveryRecord }]
  }
}

/** Only the DSH that holds the registry counts: a headless one may be another installation, with other plugins. */
function findConnectedDsh(probes: BridgeProbe[]): ConnectedDsh | undefined {
  const { discoveryRecord, state } = probes.find((probe) => probe.state?.registry === 'held') ?? {}
  if (!discoveryRecord || state?.logFormat === undefined) return undefined
  return {
    id: `${discoveryRecord.pid}:${discoveryRecord.port}`,
    release: findReleaseByFormat(state.logFormat),
    isLateFormat0: state.logFormat === 0 && state.hasSessionController === true,
    listPresets: () => callBridge(discoveryRecord, 'listPresets', null),
    inspectSession: (id) => callBridge(discoveryRecord, 'inspect', { id }),
  }
}

export class DshDetector {
  readonly #home: Home
  readonly #readProcessTable: typeof readProcessTable
  #epoch = ''
  #lastScanError: string | undefined

  constructor(home: Home, readTable = readProcessTable) {
    this.#home = home
    this.#readProcessTable = readTable
  }

  async detectState(): Promise<DshRuntimeState> {
    const [bridgeStatus, scanResult] = await Promise.all([
      // A patch file that cannot be read is reported by the `config-unreadable` notice.
      getBridgeStatus(this.#home).catch(() => 'absent' as const),
      this.#tryScanProcesses(),
    ])
    this.#epoch = scanResult?.epoch ?? this.#epoch
    const states = scanResult?.bridges.flatMap(({ state }) => state ?? []) ?? []
    const activity = new Map<string, SessionActivity>()
    for (const [id, sessionActivity] of states.flatMap((state) => state.activity)) {
      if (activity.get(id) !== 'running') activity.set(id, sessionActivity)
    }
    const baseState = {
      bridge: bridgeStatus,
      activity,
      needsMigration: new Set(states.flatMap((state) => state.needsMigration)),
      removesWorktrees: states.some((state) => state.removesWorktrees),
      connectedDsh: findConnectedDsh(scanResult?.bridges ?? []),
      epoch: this.#epoch,
    }
    if (!scanResult?.allProcessesBridged) return { ...baseState, status: 'running', access: { refusal: 'dsh-running' } }

    const filterBridges = (registry: BridgeState['registry']) =>
      scanResult.bridges.filter(({ state }) => state?.registry === registry)
    const [registryHolder, secondHolder] = filterBridges('held')
    if (secondHolder) return { ...baseState, status: 'connected', access: { refusal: 'two-registries' } }
    const baseAdapter = registryHolder
      ? new BridgeAdapter(this.#home, registryHolder.discoveryRecord, registryHolder.state?.canRelocate === true)
      : new FileAdapter(this.#home)
    const isEpochCurrent = async () => (await this.#tryScanProcesses())?.epoch === scanResult.epoch
    const otherBridges = filterBridges('none').map(({ discoveryRecord }) => discoveryRecord)
    const adapter = new GuardedAdapter(baseAdapter, otherBridges, isEpochCurrent)
    return { ...baseState, status: scanResult.bridges.length ? 'connected' : 'stopped', access: { adapter } }
  }

  /**
   * Returns undefined if the scan fails, which counts as a running DSH. The scan runs every second, so a repeated error
   * is logged once.
   */
  async #tryScanProcesses() {
    try {
      const scanResult = await this.#scanProcesses()
      this.#lastScanError = undefined
      return scanResult
    } catch (error) {
      const message = getErrorMessage(error)
      if (message !== this.#lastScanError)
        console.error(`DSH counts as running, because its detection failed: ${message}`)
      this.#lastScanError = message
      return undefined
    }
  }

  async #scanProcesses() {
    const probes = (await Promise.all(readDiscoveryRecords(this.#home).map(probeBridge))).flat()
    // Keyed by pid, because a process briefly has two bridges during an upgrade.
    const bridges = new Map(probes.map((probe) => [probe.discoveryRecord.pid, probe]))
    const processes = await findDshProcesses(this.#home, await this.#readProcessTable(), [...bridges.keys()])
    const startTimes = new Map(processes.map(({ pid, startTime }) => [pid, startTime]))
    const pids = [...new Set([...startTimes.keys(), ...bridges.keys()])].sort()
    return {
      bridges: [...bridges.values()],
      allProcessesBridged: pids.every((pid) => (bridges.get(pid)?.state?.registry ?? 'starting') !== 'starting'),
      epoch: pids.map((pid) => `${pid}@${startTimes.get(pid) ?? ''}`).join() || 'stopped',
    }
  }
}
