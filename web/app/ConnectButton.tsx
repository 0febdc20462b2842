import { createSignal } from 'solid-js'
import { api, readResponse } from '../api/client.ts'
import { status } from '../api/server-events.ts'
import { showErrorToast } from '../ui/toast.ts'
import { t } from './text.ts'

export function ConnectButton() {
  const [isBusy, setBusy] = createSignal(false)
  async function installBridge() {
    setBusy(true)
    await readResponse(api.bridge.$post()).catch(showErrorToast)
    setBusy(false)
  }
  return (
    <button type="button" class="button primary compact" disabled={isBusy()} onClick={installBridge}>
      {status()?.bridge === 'outdated' ? t.updateBridge : t.connect}
    </button>
  )
}
