// `dump` and `query`, which read a store of plain keys or one of k-mers.
import { type Command, Option } from 'commander'
import { storeKind } from '../../../src/index.js'
import { whole } from '../options.js'

type Readers = Pick<typeof import('./entries-actions.js') | typeof import('./genome-reports.js'), 'dump' | 'query'>

const PLAIN_OPTIONS = ['gte', 'lt', 'limit', 'encoding', 'keyEncoding']
const SHARED_OPTIONS = ['threads', 'memory']

export function withEntryOptions(command: Command): Command {
  return command
    .optionsGroup('Options for a store of plain keys:')
    .option('--gte <key>', 'only keys from this one on')
    .option('--lt <key>', 'only keys before this one')
    .option('--limit <count>', 'print at most this many entries', whole(0))
    .addOption(
      new Option('--encoding <name>', 'of keys and values; json leaves keys as utf8 (default: utf8)').choices([
        'utf8',
        'json',
        'hex',
        'base64',
      ]),
    )
    .addOption(new Option('--key-encoding <name>', 'of keys alone').choices(['utf8', 'hex', 'base64']))
}

/** Loads the actions for the kind of store that is there, and refuses the options of the other kind. */
export async function readersOf(location: string, command: Command): Promise<Readers> {
  const kind = storeKind(location)
  const isPlain = kind === 'plain'
  for (const option of command.options) {
    const name = option.attributeName()
    if (kind === undefined || command.getOptionValue(name) === undefined || SHARED_OPTIONS.includes(name)) continue
    if (PLAIN_OPTIONS.includes(name) === isPlain) continue
    throw new Error(`${option.long} needs a store of ${isPlain ? 'k-mers' : 'plain keys'}, and ${location} is not one`)
  }
  return isPlain ? await import('./entries-actions.js') : await import('./genome-reports.js')
}
