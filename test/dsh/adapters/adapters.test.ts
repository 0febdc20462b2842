import { describe, onTestFinished, test } from 'vitest'
import { createHome } from '../../support/application.ts'
import { FakeDsh, RELEASES } from '../../support/fake-dsh.ts'
import { ADAPTER_CONTRACT } from './adapter-contract.ts'
import { waitForAdapter } from './adapter-operations.ts'
import { RELOCATION_CONTRACT } from './relocation-contract.ts'

const contractTests = Object.entries({ ...ADAPTER_CONTRACT, ...RELOCATION_CONTRACT })

describe.each(['cacheRow', 'cacheFile'] as const)('with DSH stopped and a %s cache', (cacheKind) => {
  test.each(contractTests)('%s', async (_name, runTest) => {
    const home = createHome()
    await runTest({ home, cacheKind, startAdapter: () => waitForAdapter(home, 'stopped') })
  })
})

describe.each(RELEASES)('through the bridge in a fake DSH %s', (release) => {
  test.each(release === 'public-only' ? Object.entries(ADAPTER_CONTRACT) : contractTests)(
    '%s',
    async (_name, runTest) => {
      const home = createHome()
      let dsh
      onTestFinished(() => dsh?.stop())
      const startAdapter = async () => {
        await dsh?.stop()
        dsh = (await new FakeDsh(home, release).openStorage()).start()
        return waitForAdapter(home, 'connected')
      }
      await runTest({ home, startAdapter, cacheKind: 'cacheFile' })
    },
  )
})
