// One key may have gigabytes of parts, as a k-mer of a long repeat does. Most readers want only to know whose they are
// and what they weigh, so lookups and scans can both abridge it, in one way: the key is still given once, with an
// empty part for each tag that has had parts left out, and an `Omitted` that weighs those. To see them, stream the key.
import type { Memtable } from '../memtable/memtable.js'
import type { MergeOperator } from '../rows/merge-operator.js'
import { ROW_HEADER, rowEndAt, tagAt } from '../rows/row-log.js'
import { resets } from '../rows/rows.js'
import { Leaf } from '../table/leaf.js'
import { ReadAhead } from '../table/read-ahead.js'
import type { Table } from '../table/table.js'

/** The weight of the parts that were left out of a value, by tag. */
export type Omitted = Map<number, number>

export function addWeight(omitted: Omitted, tag: number, weight: number): void {
  omitted.set(tag, (omitted.get(tag) ?? 0) + weight)
}

const tails = new WeakMap<Table, Map<number, Omitted>>()

/** Weighs the rows of a key from leaf `first` on, once for each table. The key must have ended the leaf before. */
export function tailOf(
  operator: MergeOperator,
  table: Table,
  first: number,
  key: DataView,
  start: number,
  end: number,
): Omitted {
  if (!tails.has(table)) tails.set(table, new Map())
  const known = tails.get(table)!
  if (known.has(first)) return known.get(first)!
  const tail: Omitted = new Map()
  const source = new ReadAhead()
  const leaf = new Leaf()
  for (let number = first; ; number++) {
    source.load(table, number, leaf)
    let row = leaf.find(key, start, end)
    if (row < 0) break
    do addWeight(tail, leaf.tag(row), operator.weigh(leaf.buffer, leaf.valueStart(row), leaf.valueStart(row + 1)))
    while (++row < leaf.rows && leaf.repeatsKey(row))
    if (row < leaf.rows || !table.index.mayContinue(number, end - start)) break
  }
  known.set(first, tail)
  return tail
}

/** A key's entries in a memtable, from one of them back to the oldest that matters. */
interface History {
  omitted: Omitted
  /** Whether it begins with a put or a delete. */
  resets: boolean
}

const histories = new WeakMap<Memtable, Map<number, History>>()

/** Weighs an entry and the older ones of its key. A later call goes on from this one, so no entry is weighed twice. */
export function historyOf(operator: MergeOperator, memtable: Memtable, newest: number): History {
  if (!histories.has(memtable)) histories.set(memtable, new Map())
  const known = histories.get(memtable)!
  const { log, keyStarts, keyEnds } = memtable.entries
  const { older } = memtable
  const history: History = { omitted: new Map(), resets: false }
  let entry = newest
  for (; entry >= 0 && !history.resets && !known.has(entry); entry = older[entry]) {
    const row = keyStarts[entry] - ROW_HEADER
    const tag = tagAt(log.view, row)
    addWeight(history.omitted, tag, operator.weigh(log, keyEnds[entry], rowEndAt(log.view, row)))
    history.resets = resets(tag)
  }
  const earlier = history.resets ? undefined : known.get(entry)
  if (earlier) {
    known.delete(entry)
    for (const [tag, weight] of earlier.omitted) addWeight(history.omitted, tag, weight)
    history.resets = earlier.resets
  }
  known.set(newest, history)
  return history
}
