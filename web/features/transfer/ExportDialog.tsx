import { createSignal, For, onCleanup, Show } from 'solid-js'
import { EXPORT_FORMATS, type ExportFormat } from '../../../server/model/export.ts'
import { common } from '../../i18n/common.ts'
import { Alert, Progress } from '../../operations/Feedback.tsx'
import { Dialog } from '../../ui/Dialog.tsx'
import { showErrorToast, showToast } from '../../ui/toast.ts'
import { type Download, getDownloadError, type PreparedExport, startDownload } from './download.ts'
import { t } from './export-text.ts'

export default function ExportDialog(props: { ids: string[]; fromTrash: boolean; onClose(): void }) {
  const [format, setFormat] = createSignal<ExportFormat>('zip')
  const [download, setDownload] = createSignal<Download>()
  const isRunning = () => download() !== undefined && !download()?.result()
  let isOpen = true
  onCleanup(() => {
    isOpen = false
  })

  async function runExport(): Promise<void> {
    if (isRunning()) return
    const started = setDownload(startDownload({ ids: props.ids, format: format(), fromTrash: props.fromTrash }))
    const result = await started.ended
    // The download continues after the dialog closes, so a later error is shown in a toast.
    if (result.state === 'failed' && !isOpen) showErrorToast(result.error)
    if (result.state !== 'finished') return
    const { name, missing } = started.prepared() as PreparedExport
    const suffixes = [missing.length ? t.missingLogsSuffix(missing.length) : '', result.gaps ? t.incompleteSuffix : '']
    showToast({ text: t.exported(name) + suffixes.join('') })
    if (isOpen) props.onClose()
  }

  return (
    <Dialog
      title={t.exportTitle(props.ids.length)}
      onClose={props.onClose}
      onSubmit={runExport}
      buttons={
        <>
          <button
            type="button"
            class="button"
            onClick={() => (isRunning() ? download()?.cancelDownload() : props.onClose())}
          >
            {common.cancel}
          </button>
          <button type="submit" class="button primary" disabled={isRunning()} autofocus>
            {common.export}
          </button>
        </>
      }
    >
      <For each={EXPORT_FORMATS}>
        {(option) => (
          <label class="choice">
            <input type="radio" name="format" checked={format() === option} onChange={() => setFormat(option)} />
            <span>
              <strong>{t[option]}</strong>
              <br />
              <span class="muted">{t[`${option}Hint`]}</span>
            </span>
          </label>
        )}
      </For>
      <Show when={isRunning()}>
        <Progress {...(download()?.progress() ?? { done: 0, total: props.ids.length })} />
      </Show>
      <Show when={download()?.result()?.state === 'cancelled'}>
        <p class="callout" role="status">
          {t.cancelled}
        </p>
      </Show>
      <Alert error={getDownloadError(download()?.result())} />
    </Dialog>
  )
}
