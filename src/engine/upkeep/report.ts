import { hasCode, StoreError } from '../../errors.js'

/** The keys from `first` to `last`, both included. */
export interface KeySpan {
  first: Uint8Array
  last: Uint8Array
}

/** Bases of a class, counted from 0 and without `end`. If their sequence's name is lost too, these are coordinates. */
export interface LostRegion {
  class: string
  sequence?: string
  start: number
  end: number
}

export interface Damage {
  file: string
  problem: string
  /** After a repair: what it did, and what that cost, in words. */
  outcome?: string
  /** After a repair: whether any data went with it. */
  lost?: boolean
  /** After the repair of a table: the keys that may now be absent, lack a part, or have an older value. */
  lostKeys?: KeySpan[]
  /** After the repair of stored sequence: the bases that are gone, with every k-mer that had one of them. */
  lostRegions?: LostRegion[]
}

export interface VerifyReport {
  tables: number
  rows: number
  /** Groups of writes that are sound, and not yet in a table. */
  journalRecords: number
  damage: Damage[]
}

/** How `verify` rejects when it finds damage, and how a repair does when it cannot finish. */
export type VerifyError = Error & { report: VerifyReport }

export function damageFound(report: VerifyReport): VerifyError {
  const [{ problem }, ...others] = report.damage
  const more = others.length === 0 ? '' : ` (and ${others.length} more)`
  return Object.assign(new StoreError('LEVEL_CORRUPTION', problem + more), { report })
}

/** Runs a read, and says what is wrong if the file is damaged. */
export function problemWith(read: () => unknown): string | undefined {
  try {
    read()
    return undefined
  } catch (error) {
    return problemIn(error)
  }
}

/** The message of an error that means damage, or a bad sector. Any other is thrown. */
export function problemIn(error: unknown): string {
  if (hasCode(error, 'LEVEL_CORRUPTION') || hasCode(error, 'EIO')) return (error as Error).message
  throw error
}
