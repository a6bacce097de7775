import { Sorter } from '../../../codec/sort.js'
import { Splitter } from './split.js'

/** A thread's large buffers. Its tasks hand them on, since fresh memory costs more to touch than to fill. */
export class Workspace {
  readonly sorter = new Sorter()
  readonly splitter = new Splitter()
  order: Int32Array = new Int32Array(0)
  private records: Int32Array = new Int32Array(0)

  /** What it holds is not kept from one call to the next. */
  recordBuffer(words: number): Int32Array {
    if (this.records.length < words) this.records = new Int32Array(Math.max(words, 2 * this.records.length))
    return this.records
  }

  /** Growing step by step would leave as much again for the collector. */
  reserve(records: number, stride: number): void {
    if (this.records.length < records * stride) this.records = new Int32Array(records * stride)
    if (this.order.length < records) this.order = new Int32Array(records)
    this.splitter.reserve(records * stride)
  }
}

let kept: WeakRef<Workspace> | undefined

export function workspace(): Workspace {
  const found = kept?.deref() ?? new Workspace()
  kept = new WeakRef(found)
  return found
}
