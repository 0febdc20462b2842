/**
 * `moves/<plan id>.json`: what a move, a relink or an undo set out to do. It is written before the first change, so it
 * is the journal, and it stays for the undo. It is renamed when DSH's records have followed. It holds no conversation
 * text.
 */
import { rm } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { z } from 'zod'
import type { Home } from '../dsh/home.ts'
import { encodeSessionId } from '../dsh/layout.ts'
import { renameWithRetry, syncDirectory } from '../filesystem/durable-write.ts'
import { readDirectory } from '../filesystem/read.ts'
import { MOVE_ACTIONS } from '../model/move.ts'
import { ACTORS } from '../model/plan.ts'
import { slotSchema } from './session-records.ts'
import { type DamagedFileListener, type FileFormat, readVersionedFile, writeVersionedFile } from './versioned-file.ts'

const placementSchema = z.object({
  /** The header's `cwd`. */
  cwd: z.string().optional(),
  slot: slotSchema,
  /** The title of the workspace of `slot`. An undo creates that workspace again if none has its path. */
  workspaceTitle: z.string().optional(),
  /** The stored header of each generation, in base64, by file name. An undo restores it byte for byte. */
  headers: z.record(z.string(), z.string()).optional(),
})
const sessionMoveSchema = z.object({ id: z.string(), from: placementSchema, to: placementSchema })
const workspaceSchema = z.object({
  id: z.string(),
  path: z.string(),
  title: z.string(),
  createdAt: z.string().optional(),
  /** The next workspace in DSH's order. */
  before: z.string().nullable(),
})
const intentSchema = z.object({
  planId: z.string(),
  time: z.number(),
  by: z.enum(ACTORS),
  action: z.enum(MOVE_ACTIONS),
  directory: z.string().optional(),
  previousDirectory: z.string().optional(),
  /** Each family moves as a whole. Its root is first. */
  families: z.array(z.array(sessionMoveSchema)),
  /** Sessions in the trash, which follow when they are put back. */
  trashed: z.array(sessionMoveSchema),
  /** The workspace that must exist afterwards. `isNew` if none had its path before. */
  destination: workspaceSchema.extend({ isNew: z.boolean() }).optional(),
  /** The workspace that becomes `destination`, or is removed, once no session is left in it. */
  source: workspaceSchema.optional(),
})

export type Placement = z.infer<typeof placementSchema>
export type SessionMove = z.infer<typeof sessionMoveSchema>
export type WorkspaceState = z.infer<typeof workspaceSchema>
export type MoveIntent = z.infer<typeof intentSchema>

const MOVE_FORMAT: FileFormat<MoveIntent> = { migrations: [], schema: intentSchema }

const PENDING_SUFFIX = '.pending.json'
const COMPLETE_SUFFIX = '.json'

export interface UnfinishedMove {
  intent: MoveIntent
  /** An earlier process began it, and may have been killed before all its logs had moved. */
  isInterrupted: boolean
}

export class MoveStore {
  readonly directory: string
  /** By plan id, oldest first. */
  readonly unfinished: Map<string, UnfinishedMove>
  readonly #onDamaged: DamagedFileListener

  constructor(home: Home, onDamaged: DamagedFileListener) {
    this.directory = join(home.attic, 'moves')
    this.#onDamaged = onDamaged
    const intents = readDirectory(this.directory)
      .filter(({ name }) => name.endsWith(PENDING_SUFFIX))
      .flatMap(({ name }) => readVersionedFile(join(this.directory, name), MOVE_FORMAT, onDamaged) ?? [])
      .sort((a, b) => a.time - b.time)
    this.unfinished = new Map(intents.map((intent) => [intent.planId, { intent, isInterrupted: true }]))
  }

  findIntent(planId: string): MoveIntent | undefined {
    return (
      this.unfinished.get(planId)?.intent ??
      readVersionedFile(this.#getPath(planId, COMPLETE_SUFFIX), MOVE_FORMAT, this.#onDamaged)
    )
  }

  async createMove(intent: MoveIntent): Promise<void> {
    await writeVersionedFile(this.#getPath(intent.planId, PENDING_SUFFIX), MOVE_FORMAT, intent)
    await syncDirectory(dirname(this.directory))
    this.unfinished.set(intent.planId, { intent, isInterrupted: false })
  }

  /** Without an effect there is nothing to undo, so the record is removed. */
  async closeMove(planId: string, hasEffect: boolean): Promise<void> {
    const path = this.#getPath(planId, PENDING_SUFFIX)
    await (hasEffect ? renameWithRetry(path, this.#getPath(planId, COMPLETE_SUFFIX)) : rm(path, { force: true }))
    this.unfinished.delete(planId)
    await syncDirectory(this.directory)
  }

  /** A plan id is unchanged by the encoding, which keeps any other value inside the directory. */
  #getPath(planId: string, suffix: string): string {
    return join(this.directory, encodeSessionId(planId) + suffix)
  }
}
