import { z } from 'zod'

const MAX_ID_LENGTH = 4096
const MAX_IDS_PER_REQUEST = 100_000

export const idSchema = z.string().min(1).max(MAX_ID_LENGTH)
export const idsSchema = z.array(idSchema).max(MAX_IDS_PER_REQUEST)
