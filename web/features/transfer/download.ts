import { createSignal } from 'solid-js'
import { CodedError, parseFailure } from '../../../server/model/error.ts'
import type { ExportOutcome, ExportRequest } from '../../../server/model/export.ts'
import { api, readResponse } from '../../api/client.ts'
import { watchProgress } from '../../api/server-events.ts'
import { sendLongRequest } from './long-request.ts'

const prepareExport = (json: ExportRequest, signal: AbortSignal) =>
  readResponse(api.exports.$post({ json }, { init: { signal } }))

export type PreparedExport = Awaited<ReturnType<typeof prepareExport>>
export type DownloadResult = Exclude<ExportOutcome, { state: 'failed' }> | { state: 'failed'; error: unknown }
export type Download = ReturnType<typeof startDownload>

/** Starts the download of an export. It belongs to no component, so it continues after its dialog closes. */
export function startDownload(request: ExportRequest) {
  const [prepared, setPrepared] = createSignal<PreparedExport>()
  const [progress, setProgress] = createSignal<{ done: number; total: number }>()
  const [result, setResult] = createSignal<DownloadResult>()
  const preparation = new AbortController()

  async function runDownload(): Promise<DownloadResult> {
    const { id, name, url } = setPrepared(await prepareExport(request, preparation.signal))
    const stopWatching = watchProgress(id, setProgress)
    // With a download link, the browser streams the export to disk instead of buffering it in memory.
    Object.assign(document.createElement('a'), { href: url, download: name }).click()
    const outcome = await sendLongRequest(() => readResponse(api.exports[':id'].$get({ param: { id } }))).finally(
      stopWatching,
    )
    return outcome.state === 'failed' ? { state: 'failed', error: new CodedError(parseFailure(outcome)) } : outcome
  }

  function cancelDownload(): void {
    const id = prepared()?.id
    if (!id) preparation.abort()
    // If the server does not answer, the request for the outcome fails too.
    else api.exports[':id'].$delete({ param: { id } }).catch(() => {})
  }

  /** Never rejects. */
  const ended = runDownload()
    .catch(
      (error): DownloadResult => (preparation.signal.aborted ? { state: 'cancelled' } : { state: 'failed', error }),
    )
    .then((value) => setResult(value))
  return { prepared, progress, result, ended, cancelDownload }
}

export const getDownloadError = (result: DownloadResult | undefined) =>
  result?.state === 'failed' ? result.error : undefined
