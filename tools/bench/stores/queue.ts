// A queue that is filled, and then drained from its head.
import assert from 'node:assert/strict'
import { ascending, numbered } from '../data/records.js'
import { writeBatches } from './driving.js'
import type { Level } from './store.js'
import { batchesOf } from './text-workloads.js'

export function fillQueue(db: Level, count: number): Promise<void> {
  return writeBatches(db, batchesOf(numbered, ascending(count)))
}

/** Takes the items from number `first` up to `end`, so many at a time. */
export async function drain(db: Level, first: number, end: number, limit: number): Promise<void> {
  for (let next = first; next < end;) {
    const items = await db.iterator({ limit: Math.min(limit, end - next) }).all()
    for (const [, value] of items) assert.equal(value, numbered.value(next++))
    if (limit === 1) await db.del(items[0][0])
    else await db.batch(items.map(([key]) => ({ type: 'del', key })))
  }
}
