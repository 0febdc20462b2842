import './settings.css'
import { createSignal, For, Show } from 'solid-js'
import { DEFAULT_SETTINGS, POLICIES, type PolicyRun } from '../../../server/model/policy.ts'
import { api, readResponse, refetchAll } from '../../api/client.ts'
import { useSettings } from '../../api/queries.ts'
import { status } from '../../api/server-events.ts'
import { ConnectButton } from '../../app/ConnectButton.tsx'
import { common } from '../../i18n/common.ts'
import { formatAge, formatTime } from '../../i18n/format.ts'
import { formatReason } from '../../i18n/server-text.ts'
import { CopyButton } from '../../ui/CopyButton.tsx'
import { Page, Section } from '../../ui/Page.tsx'
import { Select } from '../../ui/Select.tsx'
import { saveTheme, THEMES, theme } from '../../ui/theme.ts'
import { showErrorToast } from '../../ui/toast.ts'
import { createSettingsForm, type SettingsForm } from './form.ts'
import { NumberField } from './NumberField.tsx'
import { PolicyRow } from './PolicyRow.tsx'
import { t } from './text.ts'

const CodeSnippet = (props: { title?: string; hint: string; text: string }) => (
  <div class="stack setting">
    <Show when={props.title}>
      <strong>{props.title}</strong>
    </Show>
    <p class="muted">{props.hint}</p>
    <div class="line snippet">
      <pre class="grow">{props.text}</pre>
      <CopyButton text={props.text} />
    </div>
  </div>
)

function formatPolicyRun({ time, done, skipped, failed, left, announced, reason }: PolicyRun): string {
  const notDone = skipped || failed ? `${t.notDone(skipped, failed)} (${formatReason({ code: reason?.code })})` : ''
  return `${t.lastRun(formatAge(time))} ${t.runCounts(done.archive, done.trash, done.delete)}${notDone}${left ? t.deferred(left) : ''}${announced ? t.announced(announced) : ''}`
}

function ScheduleSettings(props: { lastRun: PolicyRun | null; nextRun: number | null; form: SettingsForm }) {
  const [isRunning, setRunning] = createSignal(false)
  async function runPolicies(): Promise<void> {
    setRunning(true)
    // The run is not awaited in the form's queue, so a policy can be switched off while it is in progress.
    let request: Promise<unknown> | undefined
    await props.form.runWhenSaved(async () => {
      request = readResponse(api.policies.run.$post()).then(refetchAll, showErrorToast)
    })
    await request
    setRunning(false)
  }
  return (
    <div class="stack setting">
      <div class="line wraps muted">
        {t.intervalLabel}
        <NumberField label={t.intervalLabel} unit={t.minutes} field="intervalMinutes" form={props.form} />
        <span class="setting-gap" />
        {t.limitLabel}
        <NumberField label={t.limitLabel} unit={t.limitUnit} field="limit" form={props.form} />
      </div>
      <div class="line">
        <p class="grow" role="status">
          {props.lastRun ? formatPolicyRun(props.lastRun) : t.neverRun}
          {props.nextRun === null ? t.allDisabled : t.nextRun(formatTime(props.nextRun))}
        </p>
        <button type="button" class="button" disabled={isRunning() || props.nextRun === null} onClick={runPolicies}>
          {t.runNow}
        </button>
      </div>
    </div>
  )
}

const BridgeSettings = () => (
  <div class="line">
    <div class="stack setting grow">
      <p class="line">
        <strong>{t.bridge}</strong>
        <Show when={status()?.bridge === 'installed'}>
          <span class="badge good">{t.installed}</span>
        </Show>
      </p>
      <p class="muted">{t.bridgeHint}</p>
    </div>
    <Show when={status()?.bridge !== 'installed'}>
      <ConnectButton />
    </Show>
    <Show when={status()?.bridge !== 'absent'}>
      <button
        type="button"
        class="button compact"
        onClick={() => readResponse(api.bridge.$delete()).catch(showErrorToast)}
      >
        {t.disconnect}
      </button>
    </Show>
  </div>
)

export default function SettingsScreen() {
  const settingsQuery = useSettings()
  const form = createSettingsForm(() => settingsQuery.data?.settings ?? DEFAULT_SETTINGS)
  return (
    <Page title={common.settings} description={t.description} query={settingsQuery}>
      {(state) => (
        <>
          <Section title={t.policies}>
            <p class="muted">{t.exclusionsHint}</p>
            <div class="card">
              <For each={POLICIES}>{(policy) => <PolicyRow policy={policy} form={form} />}</For>
              <ScheduleSettings lastRun={state().lastRun} nextRun={state().nextRun} form={form} />
              <CodeSnippet hint={t.cronHint} text={state().commands.cron} />
            </div>
          </Section>
          <Section title={t.dsh}>
            <div class="card">
              <BridgeSettings />
              <CodeSnippet title={t.agents} hint={t.agentsHint} text={state().commands.mcp} />
              <CodeSnippet title={t.plugin} hint={t.pluginHint} text={state().commands.plugin} />
            </div>
          </Section>
          <Section title={t.appearance}>
            <div class="card">
              <div class="line">
                <strong class="grow">{t.theme}</strong>
                <Select
                  class="button"
                  label={t.theme}
                  value={theme()}
                  options={THEMES.map((name) => [name, t[name]])}
                  onChange={saveTheme}
                />
              </div>
            </div>
          </Section>
        </>
      )}
    </Page>
  )
}
