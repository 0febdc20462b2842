import { createSignal, For, onCleanup, Show } from 'solid-js'
import type { Attachment } from '../../../server/model/transcript.ts'
import { api } from '../../api/client.ts'
import { formatBytes } from '../../i18n/format.ts'
import { Paperclip } from '../../ui/icons.tsx'
import { t } from './text.ts'

const AttachmentChip = (props: { attachment: Attachment; statusText?: string }) => (
  <span class="chip">
    <Paperclip size={12} />
    <span class="clip">{props.attachment.name ?? t.image}</span>
    <span class="muted">{props.statusText ?? formatBytes(props.attachment.bytes ?? 0)}</span>
  </span>
)

/** An `img` cannot send the authorization header, so the image is fetched and shown from an object URL. */
function AttachmentImage(props: { attachment: Attachment }) {
  const { id, mediaType, name } = props.attachment
  /** Undefined while loading, and null if the request failed. */
  const [url, setUrl] = createSignal<string | null>()
  const urlPromise = api.image
    .$get({ query: { id, type: mediaType } })
    .then(async (response) => (response.ok ? URL.createObjectURL(await response.blob()) : null))
    // A failed request is reported inline: a null `url` renders the chip with `t.imageMissing`.
    .catch(() => null)
    .then(setUrl)
  onCleanup(() => urlPromise.then((objectUrl) => objectUrl && URL.revokeObjectURL(objectUrl)))
  return (
    <Show
      when={url()}
      fallback={
        <AttachmentChip attachment={props.attachment} statusText={url() === null ? t.imageMissing : undefined} />
      }
    >
      {(source) => (
        <a href={source()} target="_blank" rel="noopener">
          <img src={source()} alt={name ?? t.image} />
        </a>
      )}
    </Show>
  )
}

export const Attachments = (props: { attachments?: Attachment[] }) => (
  <Show when={props.attachments}>
    <div class="line wraps attachments">
      <For each={props.attachments}>
        {(attachment) =>
          attachment.type === 'image' ? (
            <AttachmentImage attachment={attachment} />
          ) : (
            <AttachmentChip attachment={attachment} />
          )
        }
      </For>
    </div>
  </Show>
)
