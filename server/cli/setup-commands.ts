/** Builds the commands shown in Settings, with the absolute paths of this installation and this home. */
import { dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { type Home, hasCustomSessionsRoot } from '../dsh/home.ts'
import type { SetupCommands } from '../model/status.ts'

/** Resolves `path` relative to `dist/server`, which contains every built file. */
export const resolveInstalledPath = (path: string) => join(dirname(fileURLToPath(import.meta.url)), path)

/** Quotes `argument` for a POSIX shell, or for Windows, where a path cannot contain a double quote. */
export function quoteShellArgument(argument: string, platform = process.platform): string {
  if (/^[\w./:=@+-]+$/.test(argument)) return argument
  return platform === 'win32' ? `"${argument}"` : `'${argument.replaceAll("'", `'\\''`)}'`
}

export function buildSetupCommands(home: Home, platform = process.platform): SetupCommands {
  const homeArguments = [
    '--home',
    home.root,
    ...(hasCustomSessionsRoot(home) ? ['--sessions', home.sessions] : []),
    ...(home.store ? ['--store', home.store] : []),
  ]
  const formatCommand = (...args: string[]) => args.map((argument) => quoteShellArgument(argument, platform)).join(' ')
  const tidyCommand = formatCommand(process.execPath, resolveInstalledPath('main.js'), 'tidy', ...homeArguments)
  // A JSON string is valid YAML for any path. `--home` is needed because DSH passes no `DSH_HOME` to an MCP server.
  const mcp = [
    '- insert:',
    '    - id: dsh-attic-mcp',
    '      name: "@deepseek-ai/dsh-mcp-client"',
    '      config:',
    '        serverName: attic',
    '        transport: stdio',
    `        command: ${JSON.stringify(process.execPath)}`,
    `        args: ${JSON.stringify([resolveInstalledPath('main.js'), 'mcp', ...homeArguments])}`,
  ]
  return {
    // cron treats an unescaped `%` as a newline.
    cron: platform === 'win32' ? tidyCommand : `0 * * * * ${tidyCommand.replaceAll('%', '\\%')}`,
    mcp: mcp.join('\n'),
    // With `file:`, DSH copies the plugin. It links a bare path, and would fail to start once dsh-attic is uninstalled.
    plugin: formatCommand('dsh', 'plugin', '--profile', 'web', 'add', `file:${resolveInstalledPath('../../plugin')}`),
  }
}
