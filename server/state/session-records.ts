/** The stored form of DSH's records of one session. The ledger, the journal, the trash and the repairs embed it. */
import { z } from 'zod'
import type { SessionRecords } from '../dsh/adapters/adapter.ts'

export const slotSchema: z.ZodType<SessionRecords['slot']> = z
  .looseObject({ workspaceId: z.string(), path: z.string(), before: z.string().nullable() })
  .nullable()

const listingSchema = z.looseObject({
  title: z.string(),
  createdAt: z.number(),
  cwd: z.string().optional(),
  format: z.number(),
  isSeeded: z.boolean(),
  inheritedEventCount: z.number().optional(),
  lastPromptAt: z.number().optional(),
})

export const sessionRecordsSchema: z.ZodType<SessionRecords> = z.looseObject({
  id: z.string(),
  archived: z.boolean(),
  pinned: z.boolean().optional(),
  slot: slotSchema,
  listing: listingSchema.optional(),
  cacheRow: z.unknown().optional(),
  cacheFile: z.unknown().optional(),
})
