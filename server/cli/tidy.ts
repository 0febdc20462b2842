import type { Home } from '../dsh/home.ts'
import { readResponseBody } from '../model/error.ts'
import { POLICIES } from '../model/policy.ts'
import { withApiClient } from './client.ts'

const POLICY_VERBS = { archive: 'archive', trash: 'move to the trash', delete: 'delete' }
/** The reasons that stop every change in the home, not only that of one session. */
const HOME_REFUSAL_CODES = [
  'dsh-running',
  'two-registries',
  'config-unreadable',
  'registry-unreadable',
  'schedules-unreadable',
  'store-unavailable',
]
const UNATTENDED_REQUEST = { query: { unattended: 'true' } }
const replaceControlCharacters = (text: string) => text.replace(/\p{Cc}/gu, ' ')

/**
 * Runs the policies once. Resolves to false if any change failed, or if the state of DSH or the home blocked the run.
 */
export const runTidyCommand = (home: Home, dryRun: boolean) =>
  withApiClient(home, async (api) => {
    const { settings } = await readResponseBody(api.settings.$get())
    if (!POLICIES.some((policy) => settings[policy].enabled)) {
      console.log('No policy is switched on. Choose them under Settings in the page.')
      return true
    }
    if (dryRun) {
      const { taken, left, announced } = await readResponseBody(api.policies.due.$get(UNATTENDED_REQUEST))
      for (const { policy, id, title } of taken)
        console.log(replaceControlCharacters(`Would ${POLICY_VERBS[policy]} ${id}  ${title}`))
      for (const { id, title } of announced)
        console.log(replaceControlCharacters(`Would announce the deletion of ${id}  ${title}`))
      console.log(`${taken.length} due, ${left} more left for later runs. Nothing was changed.`)
      return true
    }
    const { done, skipped, failed, left, announced, reason } = await readResponseBody(
      api.policies.run.$post(UNATTENDED_REQUEST),
    )
    console.log(
      `Archived ${done.archive}, moved to the trash ${done.trash}, deleted ${done.delete}. Skipped ${skipped}, failed ${failed}, left for later runs ${left}.`,
    )
    if (announced) console.log(`Due for deletion: ${announced}. A run deletes each a day after it was first found due.`)
    if (reason) console.error(`${reason.reason}.`)
    return !failed && !HOME_REFUSAL_CODES.includes(reason?.code ?? '')
  })
