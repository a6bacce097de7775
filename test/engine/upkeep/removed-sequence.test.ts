import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import test from 'ava'
import { KmerLevel } from '../../../src/index.js'
import { randomBases } from '../../support/dna.js'
import { scratchPath } from '../../support/scratch.js'

const [KEPT, REMOVED] = [1, 2].map((seed) => randomBases(2000, seed) + randomBases(40, seed + 2).repeat(50))

/** Whether any file has 32 of these bases in a row, at two bits each. */
function holds(folder, bases) {
  const files = readdirSync(folder, { withFileTypes: true }).filter((entry) => entry.isFile())
  const digits = bases.slice(400, 432).replace(/./g, (base) => 'ACGT'.indexOf(base))
  const packed = Buffer.from(digits.match(/.{4}/g).map((four) => parseInt(four, 4)))
  return files.some(({ name }) => readFileSync(join(folder, name)).includes(packed))
}

async function rowsOf(db) {
  const { tables } = await db.stats()
  return [1, 2].map((space) => tables.reduce((sum, { keyspace, rows }) => sum + (keyspace === space ? rows : 0), 0))
}

const records = Object.entries({ kept: KEPT, removed: REMOVED }).map(([name, sequence]) => ({ name, sequence }))
const WAYS = {
  'one load': (db) => db.index(records, { classPerSequence: true }),
  'two loads that were compacted': async (db) => {
    for (const record of records) await db.index([record], { class: record.name })
    await db.compact()
  },
}

for (const [way, fill] of Object.entries(WAYS)) {
  test(`compact erases the bases, seeds and heavy k-mers of a class removed from ${way}`, async (t) => {
    const [db, alone] = [1, 2].map(() => new KmerLevel(scratchPath(), { threads: 0 }))
    await Promise.all([fill(db), alone.index([records[0]])])
    t.true(holds(db.location, REMOVED))
    await db.removeClass('removed')
    await db.compact()
    t.deepEqual([holds(db.location, KEPT), holds(db.location, REMOVED)], [true, false])
    t.deepEqual(await rowsOf(db), await rowsOf(alone))
    t.false((await rowsOf(db)).includes(0))
    await Promise.all([db.close(), alone.close()])
  })
}
