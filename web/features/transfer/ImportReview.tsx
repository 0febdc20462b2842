import { createEffect, createMemo, For, Show } from 'solid-js'
import type { ImportedSession, ImportPlan } from '../../../server/model/import-plan.ts'
import { getBaseName } from '../../../server/model/text.ts'
import { BridgeBanner } from '../../app/Banners.tsx'
import { common } from '../../i18n/common.ts'
import { formatTime } from '../../i18n/format.ts'
import { IncludedList, ScrollList, SkippedList } from '../../operations/PlanLists.tsx'
import { ImportDirectories } from './ImportDirectories.tsx'
import type { ImportForm } from './import-form.ts'
import { t } from './import-text.ts'
import { OmissionList } from './OmissionList.tsx'

const MAX_LISTED_NAMES = 6

const FileCallout = (props: { heading: string; names: string[]; isWarning?: boolean }) => (
  <Show when={props.names.length}>
    <div class="callout stack tight small wrap" classList={{ warn: props.isWarning }}>
      <strong>{props.heading}</strong>
      <For each={props.names.slice(0, MAX_LISTED_NAMES)}>{(name) => <code>{name}</code>}</For>
      <Show when={props.names.length > MAX_LISTED_NAMES}>{common.andMore(props.names.length - MAX_LISTED_NAMES)}</Show>
    </div>
  </Show>
)

function Contents(props: { plan: ImportPlan; sessions: ImportedSession[] }) {
  const countSessions = (key: 'archived' | 'pinned') => props.sessions.filter((session) => session[key]).length
  const formatCounts = () =>
    [
      props.plan.projects.length && t.projectCount(props.plan.projects.length),
      countSessions('archived') && t.archivedCount(countSessions('archived')),
      countSessions('pinned') && t.pinnedCount(countSessions('pinned')),
      props.plan.attachments && t.attachmentCount(props.plan.attachments),
    ].filter(Boolean)
  return (
    <Show when={props.sessions.length}>
      <section class="stack tight">
        <h3>{t.contentsHeading}</h3>
        <Show when={formatCounts().length}>
          <p class="muted small">{formatCounts().join(' · ')}</p>
        </Show>
        <IncludedList
          items={props.sessions}
          renderAnnotation={({ cwd, hasOriginal, needsRepair, archived, pinned }) => (
            <>
              <Show when={hasOriginal || needsRepair}>
                <span class="badge warn">{t.flagged}</span>
              </Show>
              <Show when={archived || pinned}>
                <span class="badge">{archived ? common.archived : t.pinned}</span>
              </Show>
              <span class="muted clip import-path" title={cwd ?? undefined}>
                {getBaseName(cwd ?? '')}
              </span>
            </>
          )}
        />
        <Show when={props.sessions.some(({ hasOriginal }) => hasOriginal)}>
          <p class="muted small">{t.hasOriginalHint}</p>
        </Show>
      </section>
    </Show>
  )
}

function Updates(props: { ids: string[]; form: ImportForm; getName(id: string): string }) {
  const getChosenCount = createMemo(() => props.form.getUpdates().length)
  const toggleSession = (id: string) => props.form.setUpdateIds((ids) => ids.symmetricDifference(new Set([id])))
  return (
    <Show when={props.ids.length}>
      <section class="stack plan-callout callout info">
        <label class="choice">
          <input
            type="checkbox"
            ref={(checkbox) =>
              createEffect(() => {
                const checked = getChosenCount() === props.ids.length
                Object.assign(checkbox, { checked, indeterminate: getChosenCount() > 0 && !checked })
              })
            }
            onChange={(event) => props.form.setUpdateIds(new Set(event.currentTarget.checked ? props.ids : []))}
          />
          <span>
            <strong>{t.updateOffer(props.ids.length)}</strong>
            <br />
            {t.updateHint}
          </span>
        </label>
        <ScrollList label={t.updatable} items={props.ids}>
          {(id) => (
            <Show when={props.ids.length > 1} fallback={<p class="clip">{props.getName(id)}</p>}>
              <label class="choice">
                <input type="checkbox" checked={props.form.updateIds().has(id)} onChange={() => toggleSession(id)} />
                <span class="clip">{props.getName(id)}</span>
              </label>
            </Show>
          )}
        </ScrollList>
      </section>
    </Show>
  )
}

export function ImportReview(props: { plan: ImportPlan; form: ImportForm; getName(id: string): string }) {
  const getGroups = createMemo(() => {
    const { sessions, skipped, included, updatable } = props.plan
    const includedIds = new Set(included)
    const listIds = (...relations: ImportedSession['relation'][]) =>
      sessions.flatMap(({ id, relation }) => (relations.includes(relation) ? id : []))
    const [currentIds, divergedIds] = [listIds('identical', 'home-continues'), listIds('diverged')]
    const explainedIds = new Set([...currentIds, ...divergedIds, ...updatable])
    return {
      included: sessions.filter(({ id }) => includedIds.has(id)),
      currentCount: currentIds.length,
      divergedIds,
      otherSkips: skipped.filter(({ id }) => !explainedIds.has(id)),
    }
  })
  return (
    <>
      <Show when={props.plan.backup}>
        {(backup) => <p class="muted">{t.madeAt(formatTime(backup().createdAt))}</p>}
      </Show>
      <OmissionList omitted={props.plan.backup?.omitted ?? []} />
      <FileCallout heading={t.damagedFiles(props.plan.damagedFiles.length)} names={props.plan.damagedFiles} isWarning />
      <ImportDirectories directories={props.plan.missingDirectoryDetails} form={props.form} />
      <Updates ids={props.plan.updatable} form={props.form} getName={props.getName} />
      <Show when={getGroups().divergedIds.length}>
        <section class="stack plan-callout callout warn">
          <p>{t.diverged(getGroups().divergedIds.length)}</p>
          <ScrollList label={t.divergedLabel} items={getGroups().divergedIds}>
            {(id) => <p class="clip">{props.getName(id)}</p>}
          </ScrollList>
        </section>
      </Show>
      <Contents plan={props.plan} sessions={getGroups().included} />
      <Show when={getGroups().currentCount}>{(count) => <p class="muted">{t.alreadyHere(count())}</p>}</Show>
      <SkippedList skips={getGroups().otherSkips} getName={props.getName} />
      <Show when={props.plan.skipped.some(({ code }) => code === 'dsh-running')}>
        <BridgeBanner />
      </Show>
      <FileCallout heading={t.ignored(props.plan.ignored.length)} names={props.plan.ignored} />
    </>
  )
}
