import './transfer.css'
import { createSignal, Match, onCleanup, Show, Switch } from 'solid-js'
import type { Omission } from '../../../server/model/export.ts'
import type { Project } from '../../../server/model/session.ts'
import { common, formatProjectName } from '../../i18n/common.ts'
import { formatBytes } from '../../i18n/format.ts'
import { Alert } from '../../operations/Feedback.tsx'
import { Dialog } from '../../ui/Dialog.tsx'
import { CircleCheck, TriangleAlert } from '../../ui/icons.tsx'
import { showErrorToast, showToast } from '../../ui/toast.ts'
import { ByteProgress } from './ByteProgress.tsx'
import { t } from './backup-text.ts'
import { type Download, getDownloadError, startDownload } from './download.ts'
import { listProblems, OmissionList } from './OmissionList.tsx'

interface Backup extends Download {
  /** The number of open dialogs that show it. */
  viewerCount: number
}

/** By project id, or undefined for the home. Asking for a running backup again shows it, and starts no second one. */
const runningBackups = new Map<string | undefined, Backup>()

function startBackup(project: string | undefined): Backup {
  const scope = project === undefined ? { all: true as const } : { project }
  const backup = { ...startDownload({ ...scope, format: 'zip' }), viewerCount: 0 }
  runningBackups.set(project, backup)
  void backup.ended.then((result) => {
    runningBackups.delete(project)
    if (backup.viewerCount) return
    if (result.state === 'failed') showErrorToast(result.error)
    else if (result.state === 'cancelled') showToast({ text: t.cancelled })
    else showToast({ text: t.savedToast(backup.prepared()?.name ?? '', listProblems(result.omitted)) })
  })
  return backup
}

function Omissions(props: { omitted: Omission[] }) {
  const getTrashCount = () => props.omitted.find(({ kind }) => kind === 'trash')?.count ?? 0
  return (
    <>
      <OmissionList omitted={props.omitted} />
      <p class="muted small">{t.excluded(getTrashCount())}</p>
    </>
  )
}

/** Starts the backup as it opens. Closing it does not stop the download. */
export default function BackupDialog(props: { project?: Pick<Project, 'id' | 'title'>; onClose(): void }) {
  function attachBackup(): Backup {
    const attached = runningBackups.get(props.project?.id) ?? startBackup(props.project?.id)
    attached.viewerCount++
    return attached
  }
  const [backup, setBackup] = createSignal(attachBackup())
  onCleanup(() => backup().viewerCount--)
  const getFinished = () => {
    const result = backup().result()
    return result?.state === 'finished' ? result : undefined
  }
  const isStopped = () => backup().result() !== undefined && !getFinished()
  const isIncomplete = () => listProblems(getFinished()?.omitted ?? []).length > 0

  return (
    <Dialog
      title={props.project ? t.projectTitle(formatProjectName(props.project)) : t.homeTitle}
      onClose={props.onClose}
      buttons={
        <>
          <Show when={!getFinished()}>
            <button
              type="button"
              class="button"
              onClick={() => (isStopped() ? setBackup(attachBackup()) : backup().cancelDownload())}
            >
              {isStopped() ? common.retry : common.cancel}
            </button>
          </Show>
          <button
            type="button"
            class="button"
            classList={{ primary: !!getFinished() }}
            autofocus
            onClick={props.onClose}
          >
            {backup().result() ? common.close : t.hide}
          </button>
        </>
      }
    >
      <Show when={!isStopped() && backup().prepared()}>
        {(prepared) => <p>{t.contents(prepared().total, props.project ? 0 : prepared().projects)}</p>}
      </Show>
      <Switch>
        <Match when={!backup().result()}>
          <ByteProgress label={backup().prepared() ? t.downloading : t.preparing} progress={backup().progress()} />
        </Match>
        <Match when={getFinished()}>
          {(finished) => (
            <div class="callout line backup-file" classList={{ complete: !isIncomplete() }} role="status">
              {isIncomplete() ? <TriangleAlert size={20} /> : <CircleCheck size={20} />}
              <p class="grow">
                <strong>{backup().prepared()?.name}</strong>
                <br />
                <span class="muted">{t.saved(formatBytes(finished().bytes))}</span>
              </p>
            </div>
          )}
        </Match>
        <Match when={backup().result()?.state === 'cancelled'}>
          <p class="callout" role="status">
            {t.cancelled}
          </p>
        </Match>
      </Switch>
      <Show when={!isStopped() && (getFinished() ?? backup().prepared())}>
        {(report) => <Omissions omitted={report().omitted} />}
      </Show>
      <Alert error={getDownloadError(backup().result())} />
    </Dialog>
  )
}
