import { join } from 'node:path'
import type { Home } from '../../dsh/home.ts'

/** The parent of all import staging directories. It is emptied at each start. */
export const getIncomingDirectory = (home: Home) => join(home.attic, 'incoming')
