import { createSignal, Show } from 'solid-js'
import type { ApplyResult } from '../../../server/model/plan.ts'
import { common } from '../../i18n/common.ts'
import { OutcomeList } from '../../operations/PlanLists.tsx'
import { runOperation } from '../../operations/run-operation.tsx'
import { t } from './import-text.ts'

/** The results of an import, with the next step for the sessions that DSH cannot use yet. */
export function ImportOutcome(props: { results: ApplyResult[]; getName(id: string): string; onClose(): void }) {
  const [repairedIds, setRepairedIds] = createSignal(new Set<string>())
  const listIds = (flag: 'needsRepair' | 'isDirectoryMissing' | 'isUnchecked') =>
    props.results.flatMap((result) => (result[flag] ? result.id : []))
  const listRepairIds = () => listIds('needsRepair').filter((id) => !repairedIds().has(id))
  async function openRepair(): Promise<void> {
    const ids = listRepairIds()
    // The other results stay available behind the repair's dialog.
    if (props.results.every(({ outcome, isDirectoryMissing }) => outcome === 'done' && !isDirectoryMissing))
      props.onClose()
    const doneIds = await runOperation({ action: 'repair', ids })
    setRepairedIds((previous) => previous.union(new Set(doneIds)))
  }
  return (
    <>
      <Show when={listRepairIds().length}>
        {(count) => (
          <div class="callout warn line banner">
            <p class="grow">{t.needsRepair(count())}</p>
            <button type="button" class="button compact primary" onClick={openRepair}>
              {t.repair}
            </button>
          </div>
        )}
      </Show>
      <Show when={listIds('isDirectoryMissing').length}>
        {(count) => (
          <div class="callout info line banner">
            <p class="grow">{t.directoryMissing(count())}</p>
            <a class="button compact" href="/health" onClick={() => queueMicrotask(props.onClose)}>
              {common.health}
            </a>
          </div>
        )}
      </Show>
      <Show when={listIds('isUnchecked').length}>{(count) => <p class="callout">{t.unchecked(count())}</p>}</Show>
      <OutcomeList results={props.results} getName={props.getName} />
    </>
  )
}
