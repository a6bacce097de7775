import { performance } from 'node:perf_hooks'
import { ByteBuffer } from '../codec/bytes.js'
import type { Column } from '../codec/column.js'
import { type Parts, type Selection, type Snapshot, WHOLE } from '../engine/index.js'
import { holding } from '../runtime/ref-counted.js'
import { turnIfDue } from '../runtime/turns.js'

/** Even where each needs a leaf read and expanded, this many take some ten milliseconds. */
const MAX_STEP = 1024
const STEP_MILLISECONDS = 1

/** Without `valueOf`, each key gives whether it is present. */
export interface ManyKeys {
  keys: Column
  selection: Selection
  valueOf: ((parts: Parts) => unknown) | undefined
}

/** Looks up many keys in steps, between which the event loop gets its turns. */
export class ManyReads {
  /** The number of keys follows the time that they take. At first each may have a table's index and filter to load. */
  private step = 1

  read(snapshot: Snapshot, { keys, selection, valueOf }: ManyKeys): Promise<unknown[]> {
    return holding(snapshot, async ({ reader }) => {
      const results = new Array<unknown>(keys.count).fill(valueOf ? undefined : false)
      // A step's time is bounded only if long values are left out of it.
      const abridged: number[] = []
      for (let first = 0, some: Column; first < keys.count; first += some.count) {
        while (!snapshot.prepareLookups()) await turnIfDue()
        // Where the indexes do not all fit, each step would load them again.
        some = keys.slice(first, snapshot.holdsAllIndexes ? this.step : keys.count)
        const start = performance.now()
        reader.findMany(some, selection, 0, (item, parts) => {
          if (valueOf && parts.omitted) abridged.push(first + item)
          else results[first + item] = valueOf ? valueOf(parts) : true
        })
        this.adapt(some.count, performance.now() - start)
        await turnIfDue()
      }
      const key = new ByteBuffer()
      for (const item of abridged) {
        key.length = 0
        key.append(keys.data, keys.starts[item], keys.starts[item + 1])
        results[item] = valueOf!(reader.find(key, selection, WHOLE)!)
        await turnIfDue()
      }
      return results
    })
  }

  private adapt(keys: number, milliseconds: number): void {
    const fitting = Math.ceil((keys * STEP_MILLISECONDS) / milliseconds)
    this.step = Math.min(fitting, 2 * this.step, MAX_STEP)
  }
}
