import { type EntryLineOptions, readKeys } from '../../../src/index.js'
import { runPrintingJob } from '../job.js'
import { withLevel } from '../open-level.js'
import { withStdin } from '../operands.js'
import type { ResourceFlags } from '../options.js'
import { printAll } from '../output.js'

type Flags = ResourceFlags & EntryLineOptions

export function dump(location: string, flags: Flags): Promise<void> {
  checkText([flags.gte, flags.lt])
  return withLevel(location, 'read', flags, (db) =>
    runPrintingJob((job) => printAll(db.dumpEntries({ ...flags, ...job }))),
  )
}

export function query(location: string, keys: string[], flags: Flags): Promise<void> {
  if (keys.length === 0) {
    if ((flags.gte ?? flags.lt ?? flags.limit) !== undefined) return dump(location, flags)
    throw new Error('query needs keys, - for stdin, or a range')
  }
  if (keys.indexOf('-') !== keys.lastIndexOf('-')) throw new Error('stdin can be read only once')
  checkText([flags.gte, flags.lt, ...keys])
  return withLevel(location, 'read', flags, (db) =>
    runPrintingJob((job, onWarning) => {
      const lists = withStdin(keys, () => readKeys('-', { signal: job.signal, onWarning }))
      return printAll(db.queryEntries(lists, { ...flags, ...job }))
    }),
  )
}

/** Node has already put U+FFFD in the place of an argument's invalid bytes. */
function checkText(keys: (string | undefined)[]): void {
  if (keys.some((key) => key?.includes('\ufffd'))) throw new Error('a key is not valid utf8: use --key-encoding hex')
}
