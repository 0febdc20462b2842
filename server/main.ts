#!/usr/bin/env node
import { Command, InvalidArgumentError } from 'commander'
import { version } from '../package.json' with { type: 'json' }
import { findHome, type Home, type HomeOptions } from './dsh/home.ts'
import { createError, getErrorMessage } from './model/error.ts'

function parsePort(value: string): number {
  if (/^\d{1,5}$/.test(value) && Number(value) < 65_536) return Number(value)
  throw new InvalidArgumentError('A port is a number from 0 to 65535.')
}

const program = new Command('dsh-attic')
  .description('Find, read, archive, restore and delete DeepSeek Harness sessions.')
  .version(version)
  .option('--home <dir>', 'the DSH home (default: $DSH_HOME, else ~/.dsh)')
  .option('--sessions <dir>', 'the sessions root, for a profile that moved it')
  .option('--store <file>', 'a session database at a configured path')
  .option('--port <n>', 'the port; 0 picks a free one', parsePort, 3180)
  .option('--no-open', 'do not open the browser')
  .option('--demo', 'serve a sample home')
  .configureHelp({ showGlobalOptions: true })
  .configureOutput({
    outputError: (text, write) => write(`${text.trim().replaceAll('\n', ' ')} (see dsh-attic --help)\n`),
  })
  .action(async (options: HomeOptions & { port: number; open: boolean; demo?: true }) => {
    const { serveHome } = await import('./cli/serve.ts')
    await serveHome(options.demo ? undefined : findHome(options), options)
  })

function resolveHome(): Home {
  if (program.opts().demo) throw createError('startup.demo-with-command')
  const home = findHome(program.opts())
  if (!home) throw createError('startup.no-default-home')
  return home
}

program
  .command('connect')
  .description('add the bridge to DSH, so that changes work while it runs')
  .action(async () => {
    await (await import('./dsh/runtime/bridge-install.ts')).installBridge(resolveHome())
    console.log(
      `The bridge is in ${resolveHome().root}. A running dsh web loads it now; any other DSH at its next start.`,
    )
  })

program
  .command('disconnect')
  .description('remove the bridge from DSH')
  .action(async () => {
    await (await import('./dsh/runtime/bridge-install.ts')).uninstallBridge(resolveHome())
    console.log(`There is no bridge in ${resolveHome().root} now.`)
  })

program
  .command('tidy')
  .description('run the policies once')
  .option('--dry-run', 'list what they would take, and change nothing')
  .action(async ({ dryRun = false }) => {
    const { runTidyCommand } = await import('./cli/tidy.ts')
    process.exitCode = (await runTidyCommand(resolveHome(), dryRun)) ? 0 : 1
  })

program
  .command('mcp')
  .description('serve tools for agents over stdio')
  .action(async () => (await import('./cli/mcp.ts')).serveMcp(resolveHome()))

await program.parseAsync().catch((error) => {
  console.error(`dsh-attic: ${getErrorMessage(error)}`)
  process.exit(1)
})
