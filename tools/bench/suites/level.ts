// Taking the entries of a plain store out again.
import assert from 'node:assert/strict'
import { ClassicLevel } from 'classic-level'
import { LearnedLevel } from 'learned-level'
import type { Bench, Contender } from '../bench.js'
import { lazy, remove, scratch } from '../cache.js'
import { printing } from '../commands/contenders.js'
import { ascending, large, numbered, type Records, urls } from '../data/records.js'
import { learnedLevel } from '../programs.js'
import { session, writeBatches } from '../stores/driving.js'
import { CLASSIC_SETTINGS, type Engine, LONG_SCAN, openText, type Trial } from '../stores/store.js'
import { batchesOf, holds } from '../stores/text-workloads.js'
import { timeCall } from '../timing.js'

const BYTES = { keyEncoding: 'buffer', valueEncoding: 'buffer' }

const STORES: [string, Records, number][] = [
  ['500,000 db_bench records', numbered, 500_000],
  ['300,000 records under URLs', urls, 300_000],
  ['1,000 values of 100 kB', large, 1000],
]

export default async function (bench: Bench): Promise<void> {
  for (const [name, records, size] of STORES) {
    const count = bench.scaled(size)
    const trial = (engine: Engine): Trial => ({ engine, threads: bench.threads, scale: bench.scale, count })
    const filled = (engine: Engine): (() => Promise<string>) =>
      lazy(async () => {
        const path = scratch('source')
        await session(trial(engine), openText, path, (db) => writeBatches(db, batchesOf(records, ascending(count))))
        return path
      })
    const copying =
      (source: () => Promise<string>, copy: (from: string, to: string) => Promise<number>): Contender =>
      async () => {
        const [from, to] = [await source(), scratch('copy')]
        const check = (copied: number): Promise<void> => {
          assert.equal(copied, count)
          return session(trial('classic-level'), openText, to, (db) => holds(db, records, count))
        }
        return await timeCall(() => copy(from, to), check).finally(() => remove(to))
      }

    const ours = filled('ours')
    await bench.race(`\`export\` of ${name}`, {
      ours: copying(ours, exportStore),
      'classic-level': copying(filled('classic-level'), copyLevel),
    })
    await bench.race(`\`dump\` of ${name}`, {
      ours: printing(async () => [[...learnedLevel, 'dump', await ours()], `${count}\n`], 'wc -l'),
    })
  }
}

async function exportStore(from: string, to: string): Promise<number> {
  const db = new LearnedLevel(from, { readOnly: true })
  return await db.export(to).finally(() => db.close())
}

/** An iterator and batches. Unlike `export`, it leaves its last writes unsynced. */
async function copyLevel(from: string, to: string): Promise<number> {
  const [source, target] = [from, to].map(
    (path) => new ClassicLevel<Buffer, Buffer>(path, { ...CLASSIC_SETTINGS, ...BYTES }),
  )
  const iterator = source.iterator(LONG_SCAN as object)
  for (let page; (page = await iterator.nextv(1000)).length > 0;) {
    await target.batch(page.map(([key, value]) => ({ type: 'put', key, value })))
  }
  await Promise.all([source.close(), target.close()])
  return iterator.count
}
