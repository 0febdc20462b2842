import { lazy } from 'solid-js'
import type { Project } from '../../../server/model/session.ts'
import { openModal } from '../../ui/modal.ts'

const BackupDialog = lazy(() => import('./BackupDialog.tsx'))
const ExportDialog = lazy(() => import('./ExportDialog.tsx'))
const ImportDialog = lazy(() => import('./ImportDialog.tsx'))

export const openExportDialog = (ids: string[], fromTrash = false) =>
  openModal((close) => <ExportDialog ids={ids} fromTrash={fromTrash} onClose={close} />)

/** Starts a backup of `project`, or else of the whole home. */
export const openBackupDialog = (project?: Pick<Project, 'id' | 'title'>) =>
  openModal((close) => <BackupDialog project={project} onClose={close} />)

export const openImportDialog = () => openModal((close) => <ImportDialog onClose={close} />)
