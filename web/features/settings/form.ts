/** The settings form's state. Saves and commands share one queue, so a command runs only with the displayed values. */
import { createSignal } from 'solid-js'
import { POLICIES, type Policy, SETTING_RANGES, type Settings } from '../../../server/model/policy.ts'
import { api, queryClient, readResponse } from '../../api/client.ts'
import { waitForClickEnd } from '../../ui/pointer.ts'
import { showErrorToast, showToast } from '../../ui/toast.ts'
import { reviewPolicy } from './PolicyDialog.tsx'
import { t } from './text.ts'

const FIELDS = [...POLICIES, 'intervalMinutes', 'limit'] as const
/** A policy's name identifies its `days` setting. */
export type SettingField = (typeof FIELDS)[number]

/** Unsaved input. `error` is set once an attempt to save it has failed. */
interface Draft {
  text: string
  error?: 'invalid' | 'unsaved'
}

const isPolicy = (field: SettingField): field is Policy => POLICIES.some((policy) => policy === field)
export const getRange = (field: SettingField) => SETTING_RANGES[isPolicy(field) ? 'days' : field]
const getValue = (settings: Settings, field: SettingField) => (isPolicy(field) ? settings[field].days : settings[field])
export const getInputId = (field: SettingField) => `setting-${field}`

function parseValue(field: SettingField, text: string): number | undefined {
  // NFKC converts the full-width digits that a Chinese IME produces.
  const digits = text.normalize('NFKC').trim()
  const [minimum, maximum] = getRange(field)
  return /^\d+$/.test(digits) && Number(digits) >= minimum && Number(digits) <= maximum ? Number(digits) : undefined
}

async function cacheSettings<State>(state: State): Promise<State> {
  // A refetch in flight could overwrite `state` with an older response.
  await queryClient.cancelQueries({ queryKey: ['settings'] })
  queryClient.setQueryData(['settings'], state)
  return state
}

const fetchSettings = async () => (await cacheSettings(await readResponse(api.settings.$get()))).settings

/** Applies `getChanges` to the server's current settings, so that another tab's change is not overwritten. */
async function saveSettings(getChanges: (current: Settings) => Partial<Settings>, confirm?: string): Promise<void> {
  const { settings } = await readResponse(api.settings.$get())
  await cacheSettings(
    await readResponse(api.settings.$put({ json: { ...settings, ...getChanges(settings), confirm } })),
  )
}

/** Resolves with false if the user cancels. */
async function saveValue(field: SettingField, value: number): Promise<boolean> {
  const current = await fetchSettings()
  if (value === getValue(current, field)) return true
  const saveWithPhrase = (confirm?: string) =>
    saveSettings((latest) => ({ [field]: isPolicy(field) ? { ...latest[field], days: value } : value }), confirm)
  // Lowering `days` of an enabled policy matches sessions that the user has not reviewed.
  if (isPolicy(field) && current[field].enabled && value < current[field].days)
    return reviewPolicy({
      policy: field,
      days: value,
      limit: current.limit,
      confirmLabel: t.save,
      onConfirm: saveWithPhrase,
    })
  await saveWithPhrase()
  return true
}

export type SettingsForm = ReturnType<typeof createSettingsForm>

export function createSettingsForm(getSaved: () => Settings) {
  const [drafts, setDrafts] = createSignal<Partial<Record<SettingField, Draft>>>({})
  const setDraft = (field: SettingField, draft?: Draft) => setDrafts({ ...drafts(), [field]: draft })
  const getText = (field: SettingField) => drafts()[field]?.text ?? String(getValue(getSaved(), field))
  const getTexts = () => new Map(FIELDS.map((field) => [field, getText(field)]))
  let queue: Promise<unknown> = Promise.resolve()
  /** Counts failed and cancelled saves. A command queued before one of them does not run. */
  let abortCount = 0

  function enqueueSave(task: () => Promise<unknown>): Promise<unknown> {
    queue = queue.then(task).catch(showErrorToast)
    return queue
  }

  /** Has no effect if the user has edited `field` since it held `text`. */
  function settleDraft(field: SettingField, text: string, error?: Draft['error']): void {
    if (drafts()[field]?.text === text) setDraft(field, error && { text, error })
  }

  async function saveDraft(field: SettingField, text: string): Promise<void> {
    if (drafts()[field]?.text !== text) return
    const value = parseValue(field, text)
    if (value === undefined) return settleDraft(field, text, 'invalid')
    try {
      if (!(await saveValue(field, value))) abortCount++
      settleDraft(field, text)
    } catch (error) {
      abortCount++
      settleDraft(field, text, 'unsaved')
      showErrorToast(error)
    }
  }

  /** Saves every draft, then runs `command` only if the server's settings are those that were on screen. */
  function runWhenSaved(command: (settings: Settings) => Promise<unknown>): Promise<unknown> {
    const texts = getTexts()
    const disabledPolicies = POLICIES.filter((policy) => !getSaved()[policy].enabled)
    const initialAbortCount = abortCount
    return enqueueSave(async () => {
      for (const [field, text] of texts) if (abortCount === initialAbortCount) await saveDraft(field, text)
      if (abortCount !== initialAbortCount) return
      const settings = await fetchSettings()
      const unsavedField = FIELDS.find((field) => drafts()[field])
      if (unsavedField) return document.getElementById(getInputId(unsavedField))?.focus()
      const hasChanged =
        [...texts].some(([field, text]) => parseValue(field, text) !== getValue(settings, field)) ||
        disabledPolicies.some((policy) => settings[policy].enabled)
      return hasChanged ? showToast({ text: t.changedElsewhere }) : command(settings)
    })
  }

  return {
    getSaved,
    getText,
    getSavedValue: (field: SettingField) => getValue(getSaved(), field),
    getError: (field: SettingField) => drafts()[field]?.error,
    editField: (field: SettingField, text: string) => setDraft(field, { text }),
    /** Saves `field` after the click that took its focus, if any, has queued its own command. */
    async commitField(field: SettingField): Promise<void> {
      const text = getText(field)
      await waitForClickEnd()
      await enqueueSave(async () => drafts()[field]?.error || saveDraft(field, text))
    },
    runWhenSaved,
    enablePolicy: (policy: Policy) =>
      runWhenSaved(({ [policy]: { days }, limit }) => {
        const onConfirm = (confirm: string) => saveSettings(() => ({ [policy]: { enabled: true, days } }), confirm)
        return reviewPolicy({ policy, days, limit, confirmLabel: t.enable, onConfirm })
      }),
    /** An invalid draft never prevents disabling, because a disabled policy does not use `days`. */
    disablePolicy(policy: Policy): Promise<unknown> {
      const text = drafts()[policy]?.text
      const days = text === undefined ? undefined : parseValue(policy, text)
      return enqueueSave(async () => {
        try {
          await saveSettings((current) => ({ [policy]: { enabled: false, days: days ?? current[policy].days } }))
        } catch (error) {
          abortCount++
          throw error
        }
        if (text !== undefined) settleDraft(policy, text, days === undefined ? 'invalid' : undefined)
      })
    },
  }
}
