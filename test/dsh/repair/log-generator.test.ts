/** The repair specs damage generated logs, so DSH must accept those logs undamaged. */
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { writeScreenshot } from '../../../server/demo/screenshot.ts'
import { createHome } from '../../support/application.ts'
import { getDshVerdict, listDshErrors } from '../../support/dsh-oracle.ts'
import { createPlanArbitrary } from '../../support/logs/log-arbitraries.ts'
import { generateLog } from '../../support/logs/log-generator.ts'
import { encodeRawLog, listMessageLabels, listShownLabels, writeLogBytes } from '../../support/logs/raw-log.ts'

test.each([0, 1, 2, 3, 4])('DSH opens generated logs of format %i with every message', async (version) => {
  const { home, projectDirectory } = createHome()
  const imageBlock = await writeScreenshot(home)
  const property = fc.asyncProperty(createPlanArbitrary(version), async (plan) => {
    const log = generateLog(plan, { id: 'generated', cwd: projectDirectory, imageBlock })
    const directory = writeLogBytes(home.sessions, log.header, encodeRawLog(log))
    const release = version === 0 ? '0.1.0' : version === 4 ? '0.2.0' : '0.1.5'
    const { events, ...errors } = await getDshVerdict(directory, release)
    expect(errors).toEqual({})
    expect(listShownLabels(events)).toEqual(listMessageLabels(log.rows))
    if (version === 0 && !plan.isSubagent) expect(await listDshErrors(directory)).toEqual({})
  })
  await fc.assert(property, { seed: version, numRuns: Number(process.env.REPAIR_RUNS ?? 3) })
})
