import './health.css'
import { useQuery } from '@tanstack/solid-query'
import { Show } from 'solid-js'
import { DSH_RELEASES } from '../../../server/model/diagnosis.ts'
import type { Finding } from '../../../server/model/health.ts'
import { api, readResponse } from '../../api/client.ts'
import { common } from '../../i18n/common.ts'
import { Alert } from '../../operations/Feedback.tsx'
import { runOperation } from '../../operations/run-operation.tsx'
import { KeyedList } from '../../ui/KeyedList.tsx'
import { Page, Section } from '../../ui/Page.tsx'
import { DirectorySections } from './DirectorySections.tsx'
import { t } from './diagnosis-text.ts'
import { ExpandableList } from './ExpandableList.tsx'
import { FaultGroups, SessionCause } from './FaultGroups.tsx'
import { FindingItem, RepairItem } from './FindingItems.tsx'
import { HealthOverview } from './HealthOverview.tsx'
import { type Health, useHealth } from './health-query.ts'
import { listRepairableIds } from './health-summary.ts'
import { KeptOriginalsSection } from './KeptOriginals.tsx'
import { t as findingText } from './text.ts'

const INITIAL_FINDING_LIMIT = 10
const INITIAL_UNCHECKED_LIMIT = 5

const FindingSection = (props: { listId: string; title: string; findings: Finding[] }) => (
  <Show when={props.findings.length}>
    <Section title={props.title}>
      <ExpandableList listId={props.listId} class="card" items={props.findings} initialLimit={INITIAL_FINDING_LIMIT}>
        {(finding) => <FindingItem finding={finding()} />}
      </ExpandableList>
    </Section>
  </Show>
)

const repairForUpgrade = (ids: string[]) =>
  runOperation({ action: 'repair', ids, dshVersion: DSH_RELEASES.at(-1), preserveHomeRelease: true })

function BeforeUpgradeSection(props: { health: Health }) {
  const getRepairableIds = () => listRepairableIds(props.health.beforeUpgrade)
  const getRelease = () => props.health.diagnosis.release.value
  return (
    <Show when={props.health.beforeUpgrade.length}>
      <Section
        title={t.beforeUpgrade}
        aside={
          <Show when={getRepairableIds().length}>
            <button type="button" class="button compact" onClick={() => repairForUpgrade(getRepairableIds())}>
              {t.repairAll}
            </button>
          </Show>
        }
      >
        <p class="muted small">
          {getRepairableIds().length ? t.beforeUpgradeHint(getRelease()) : t.nothingBeforeUpgrade}
        </p>
        <FaultGroups
          list="beforeUpgrade"
          groups={props.health.beforeUpgrade}
          release={getRelease()}
          onRepair={repairForUpgrade}
        />
      </Section>
    </Show>
  )
}

export default function HealthScreen() {
  const healthQuery = useHealth()
  const originalsQuery = useQuery(() => ({
    queryKey: ['originals'],
    // Returning a function stops the query's store from wrapping thousands of sessions in proxies.
    queryFn: () =>
      readResponse(api.originals.$get()).then(
        ({ items }) =>
          () =>
            items,
      ),
  }))
  return (
    <Page title={common.health} description={findingText.description} query={healthQuery}>
      {(health) => (
        <>
          <HealthOverview health={health()} />
          <FindingSection listId="fatal" title={findingText.fatal} findings={health().fatalFindings} />
          <Show when={health().refused.length}>
            <Section title={t.refused(health().diagnosis.release.value)}>
              <FaultGroups
                list="refused"
                groups={health().refused}
                release={health().diagnosis.release.value}
                onRepair={(ids) => runOperation({ action: 'repair', ids })}
              />
            </Section>
          </Show>
          <DirectorySections report={health().directories} />
          <FindingSection listId="nonFatal" title={findingText.nonFatal} findings={health().nonFatalFindings} />
          <BeforeUpgradeSection health={health()} />
          <Show when={health().unchecked.length}>
            <Section title={t.unchecked}>
              <p class="muted small">{t.uncheckedHint}</p>
              <ExpandableList
                listId="unchecked"
                class="card"
                items={health().unchecked}
                initialLimit={INITIAL_UNCHECKED_LIMIT}
              >
                {(session) => <SessionCause session={session()} />}
              </ExpandableList>
            </Section>
          </Show>
          <KeptOriginalsSection items={originalsQuery.data?.() ?? []} />
          <Alert error={originalsQuery.error} />
          <Show when={health().repairs.length}>
            <Section title={findingText.repairs}>
              <ul class="card">
                <KeyedList each={health().repairs}>{(repair) => <RepairItem repair={repair()} />}</KeyedList>
              </ul>
            </Section>
          </Show>
        </>
      )}
    </Page>
  )
}
