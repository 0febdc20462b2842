import { createSignal, type ParentProps } from 'solid-js'
import { refetchAll } from '../../api/client.ts'
import { common } from '../../i18n/common.ts'
import { Alert } from '../../operations/Feedback.tsx'
import { Dialog } from '../../ui/Dialog.tsx'

interface Props {
  title: string
  confirmLabel: string
  discard(): Promise<unknown>
  onClose(): void
}

/** Confirms the deletion of files that a fix or a repair kept. */
export function DiscardDialog(props: ParentProps<Props>) {
  const [isBusy, setBusy] = createSignal(false)
  const [error, setError] = createSignal<unknown>()

  async function discardBackup(): Promise<void> {
    setBusy(true)
    try {
      await props.discard()
      await refetchAll()
      props.onClose()
    } catch (cause) {
      setError(cause)
      setBusy(false)
    }
  }

  return (
    <Dialog
      title={props.title}
      busy={isBusy()}
      onSubmit={discardBackup}
      onClose={props.onClose}
      buttons={
        <>
          <button type="button" class="button" disabled={isBusy()} onClick={props.onClose} autofocus>
            {common.cancel}
          </button>
          <button type="submit" class="button destructive" disabled={isBusy()}>
            {props.confirmLabel}
          </button>
        </>
      }
    >
      {props.children}
      <Alert error={error()} />
    </Dialog>
  )
}
