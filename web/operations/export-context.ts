import { createContext } from 'solid-js'

/** Opens the export dialog. The shell provides it, so that this directory imports no feature. */
export const OpenExportContext = createContext<(ids: string[], fromTrash?: boolean) => void>()
