import { createSignal, Show } from 'solid-js'
import { DSH_RELEASES, type DshRelease } from '../../../server/model/diagnosis.ts'
import type { HomeRelease } from '../../../server/model/diagnosis-report.ts'
import { api, readResponse, refetchAll } from '../../api/client.ts'
import { Alert } from '../../operations/Feedback.tsx'
import { Select } from '../../ui/Select.tsx'
import { releaseSourceTexts, t } from './diagnosis-text.ts'

/** Shows the home's release and its source, and sets or clears the user's override. */
export function ReleaseControl(props: { release: HomeRelease }) {
  const [pendingChoice, setPendingChoice] = createSignal<{ dshVersion: DshRelease | null }>()
  const [error, setError] = createSignal<unknown>()
  const getSavedOverride = () => (props.release.source === 'user' ? props.release.value : null)
  /** Arrow keys change a closed `select` faster than the server answers, so the requests are serialized. */
  let lastRequest: Promise<unknown> = Promise.resolve()

  function saveOverride(dshVersion: DshRelease | null): void {
    const json = setPendingChoice({ dshVersion })
    setError(undefined)
    lastRequest = lastRequest
      .then(() => readResponse(api.settings.release.$put({ json })))
      .then(refetchAll, setError)
      .then(() => pendingChoice() === json && setPendingChoice(undefined))
  }

  return (
    <div class="stack">
      <div class="line health-row">
        <div class="stack tight grow">
          <strong>{t.homeRelease(props.release.value)}</strong>
          <p class="muted small">
            {releaseSourceTexts[props.release.source]}
            <Show when={props.release.detected !== props.release.value}>
              {t.detectedDiffers(props.release.detected)}
            </Show>
          </p>
        </div>
        {/* The release of a connected DSH takes precedence over the override. */}
        <Show when={props.release.source !== 'bridge'}>
          <Select<DshRelease | null>
            class="button compact"
            label={t.releaseControl}
            value={(pendingChoice() ?? { dshVersion: getSavedOverride() }).dshVersion}
            options={[
              [null, t.automatic(props.release.detected)],
              ...DSH_RELEASES.map((release): [DshRelease, string] => [release, `DSH ${release}`]),
            ]}
            onChange={saveOverride}
          />
        </Show>
      </div>
      <Alert error={error()} />
    </div>
  )
}
