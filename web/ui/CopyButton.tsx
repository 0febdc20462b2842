import { createSignal } from 'solid-js'
import { common } from '../i18n/common.ts'
import { IconButton } from './IconButton.tsx'
import { Check, Copy } from './icons.tsx'
import { showErrorToast } from './toast.ts'

export function CopyButton(props: { text: string; label?: string }) {
  const [isCopied, setCopied] = createSignal(false)
  async function copyText() {
    await navigator.clipboard.writeText(props.text)
    setCopied(true)
    setTimeout(() => setCopied(false), 1500)
  }
  return (
    <IconButton
      icon={isCopied() ? Check : Copy}
      label={isCopied() ? common.copied : (props.label ?? common.copy)}
      onClick={() => copyText().catch(showErrorToast)}
    />
  )
}
