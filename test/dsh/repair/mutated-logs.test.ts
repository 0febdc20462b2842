/**
 * Mutates valid logs of each format, and compares the diagnosis and the repair with DSH's real code. `REPAIR_RUNS` sets
 * the number of logs per format, and `REPAIR_SEED` the seed.
 */
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { writeScreenshot } from '../../../server/demo/screenshot.ts'
import { DSH_RELEASES, isMessageLoss } from '../../../server/model/diagnosis.ts'
import { createHome } from '../../support/application.ts'
import { getDshVerdict } from '../../support/dsh-oracle.ts'
import { applyMutation, createPlanArbitrary, mutationArbitrary } from '../../support/logs/log-arbitraries.ts'
import { generateLog } from '../../support/logs/log-generator.ts'
import { encodeRawLog, listMessageLabels, writeLogBytes } from '../../support/logs/raw-log.ts'
import { createEnvironment, diagnoseSession, expectAcceptedRepair } from '../../support/logs/repair-checks.ts'

const RUN_COUNT = Number(process.env.REPAIR_RUNS ?? 8)
const SEED = Number(process.env.REPAIR_SEED ?? 1)

test.each([0, 1, 2, 3, 4])(
  'in format %i, the verdict equals DSH’s, and a repair is accepted, complete and idempotent',
  { timeout: 60_000 + RUN_COUNT * 1000 },
  async (version) => {
    const { home, projectDirectory: cwd } = createHome()
    const imageBlock = await writeScreenshot(home)
    const mutationsArbitrary = fc.array(mutationArbitrary, { minLength: 1, maxLength: 3 })

    const property = fc.asyncProperty(
      createPlanArbitrary(version),
      mutationsArbitrary,
      fc.context(),
      async (plan, mutations, context) => {
        const log = generateLog(plan, { id: 'mutated', cwd, imageBlock })
        for (const mutation of mutations) context.log(applyMutation(log, mutation))
        const directory = writeLogBytes(home.sessions, log.header, encodeRawLog(log))
        const expectedLabels = [...new Set(listMessageLabels(log.rows))]
        const { refusedBy, faults } = await diagnoseSession(home, directory)

        for (const release of DSH_RELEASES) {
          const verdict = await getDshVerdict(directory, release, createEnvironment(home))
          if (!verdict) continue
          const dshError = verdict.refusal ?? verdict.requestError
          const description = `${release} says ${dshError}; the faults are ${JSON.stringify(faults)}`
          expect(refusedBy.includes(release), description).toBe(dshError !== undefined)
          const readLabels = listMessageLabels(verdict.events)
          if (!dshError && expectedLabels.some((label) => !readLabels.includes(label)))
            expect(
              faults.some((fault) => isMessageLoss(fault) && fault.releases.includes(release)),
              description,
            ).toBe(true)

          const { labels } = await expectAcceptedRepair(home, directory, { release })
          // After a swap, both the order of the rows and that of their seqs are valid.
          const isOrdered = mutations.every(({ operation }) => operation !== 'swap-rows')
          const keptLabels = labels.filter((label) => expectedLabels.includes(label))
          if (isOrdered) expect(keptLabels, release).toEqual(expectedLabels)
          else expect(keptLabels.toSorted(), release).toEqual(expectedLabels.toSorted())
        }
      },
    )
    // Shrinking would outlast the timeout, which hides the counterexample. The context names each mutation.
    await fc.assert(property, { seed: SEED + version, numRuns: RUN_COUNT, endOnFailure: true })
  },
)
