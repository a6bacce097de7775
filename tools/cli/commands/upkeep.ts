import type { Command } from 'commander'
import { memoryOption, threadsOption } from '../options.js'

type Actions = typeof import('./upkeep-actions.js')

export function addUpkeepCommands(program: Command): void {
  const command = (name: string, action: keyof Actions, description: string): Command =>
    program
      .command(name)
      .description(description)
      .argument('<db>', 'the store')
      .addOption(threadsOption())
      .action(async (...args: unknown[]) => {
        const actions = await import('./upkeep-actions.js')
        await (actions[action] as (...args: unknown[]) => Promise<void>)(...args)
      })

  command('compact', 'compact', 'merge all tables, and free the space of deleted and overwritten data').addOption(
    memoryOption(),
  )
  command('verify', 'verify', 'check every file of a store')
    .option('--repair', 'keep what is sound, set damaged files aside, and say what was lost')
    .option('--json', 'print JSON')
    .addOption(memoryOption())
  command('backup', 'backup', 'copy a store, even while it is being written').argument('<to>', 'a new or empty folder')
  command('remove', 'remove', 'remove a class, or a topic; compact then frees its space').argument(
    '<class>',
    'its name',
  )
  command('import', 'importLevel', 'copy an existing level database into a store')
    .argument('<level-dir>', "a LevelDB database's folder")
    .addOption(memoryOption())
  command('export', 'exportLevel', 'write a store of plain keys out as a level database')
    .argument('<level-dir>', 'a new or empty folder')
    .addOption(memoryOption())
}
