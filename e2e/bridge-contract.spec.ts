import { installBridge } from '../server/dsh/runtime/bridge-install.ts'
import { ADAPTER_CONTRACT } from '../test/dsh/adapters/adapter-contract.ts'
import { waitForAdapter } from '../test/dsh/adapters/adapter-operations.ts'
import { RELOCATION_CONTRACT } from '../test/dsh/adapters/relocation-contract.ts'
import { test } from './support/dsh-fixtures.ts'

for (const [name, runContractTest] of Object.entries({ ...ADAPTER_CONTRACT, ...RELOCATION_CONTRACT })) {
  test(name, async ({ home, startDsh }) => {
    await installBridge(home.home)
    let dsh
    const startAdapter = async () => {
      await dsh?.stop()
      dsh = await startDsh()
      return waitForAdapter(home, 'connected')
    }
    await runContractTest({ home, startAdapter, cacheKind: 'cacheRow' })
  })
}
