import { EVENT_DAMAGE } from './event-damage.ts'
import { SEQUENCE_DAMAGE } from './sequence-damage.ts'
import { STORAGE_DAMAGE } from './storage-damage.ts'

/** Every kind of damage for which some DSH release refuses to list, open or continue a session. */
export const DAMAGE_CASES = [...STORAGE_DAMAGE, ...EVENT_DAMAGE, ...SEQUENCE_DAMAGE]
