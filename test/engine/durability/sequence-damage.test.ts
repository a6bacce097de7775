// Damage to a store in the sequence layout. A repaired store must equal one of rows, with Ns for the bases reported lost.
import './in-memory.js'
import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import test from 'ava'
import { pathOf } from '../../../src/engine/fs/file-names.js'
import { existingManifest } from '../../../src/engine/version/manifest.js'
import { hasCode } from '../../../src/errors.js'
import { PAGE_BASES } from '../../../src/genome/packed/page.js'
import { KmerLevel, LearnedLevel } from '../../../src/index.js'
import { outputOf } from '../../support/cli.js'
import { randomBases, textOf } from '../../support/dna.js'
import { scratchPath } from '../../support/scratch.js'
import { SimulatedDisk } from './simulated-disk.js'

const OPTIONS = { k: 31, canonical: true, threads: 0 }
/** Its seeds are heavy, and it lies across the end of the first page. */
const REPEAT = randomBases(50, 1).repeat(60)
const LONG = randomBases(PAGE_BASES - 1000, 2) + REPEAT + randomBases(2 * PAGE_BASES - 3000, 3)
const GENOMES = {
  a: [
    { name: 'long', sequence: LONG },
    { name: 'short', sequence: `${randomBases(500, 4)}NN${randomBases(600, 5)}` },
  ],
  b: [{ name: 'copy', sequence: LONG.slice(2 * PAGE_BASES - 200, 2 * PAGE_BASES + 200) + REPEAT }],
}
const READ = Object.values(GENOMES)
  .flatMap((records) => records.map(({ sequence }) => sequence))
  .join('N')
const DELETED = LONG.slice(100, 131)

async function using(folder, work) {
  const db = new KmerLevel(folder, OPTIONS)
  await db.open()
  try {
    return await work(db)
  } finally {
    await db.close()
  }
}

async function build(layout, lost = []) {
  const folder = scratchPath()
  const masked = ({ name, sequence }) => {
    const letters = Buffer.from(sequence)
    for (const region of lost) if (region.sequence === name) letters.fill('N', region.start, region.end)
    return { name, sequence: letters.toString() }
  }
  await using(folder, async (db) => {
    for (const [name, records] of Object.entries(GENOMES)) await db.index(records.map(masked), { class: name, layout })
    await db.del(DELETED)
  })
  return folder
}

const CALLS = [
  (db) => db.counts(READ).join(),
  (db) => db.scan(READ).positions.join(),
  async (db) => JSON.stringify([await db.histo(), await db.histo({ class: 'a', notClass: 'b' })]),
  (db) => textOf(db.dump({ lower: 2 })),
]

function answersOf(folder) {
  return using(folder, (db) => Promise.all(CALLS.map(async (call) => call(db))))
}

async function expectAnswers(t, folder, expected) {
  t.deepEqual((await LearnedLevel.verify(folder, OPTIONS)).damage, [])
  t.deepEqual(
    (await answersOf(folder)).map((answer, call) => answer === expected[call]),
    CALLS.map(() => true),
  )
}

const SOUND = await build('sequence')
const ANSWERS = await answersOf(await build('rows'))

function copyOfSound() {
  const folder = scratchPath()
  cpSync(SOUND, folder, { recursive: true })
  return folder
}

function flip(path, offset) {
  const bytes = readFileSync(path)
  bytes[offset] ^= 0x10
  writeFileSync(path, bytes)
}

function firstAttachment(folder, name = 'bases') {
  const entry = existingManifest(folder).attachments.find((attachment) => attachment.name === name)
  return { path: pathOf(folder, entry.file, 'pages'), pageEnds: entry.pageEnds }
}

function damagePages(folder, numbers) {
  const { path, pageEnds } = firstAttachment(folder)
  for (const number of numbers) flip(path, pageEnds[number] - 20)
}

/** Until it is repaired, each call is right or names the file. */
async function repair(t, folder, path) {
  const { report } = await t.throwsAsync<never>(LearnedLevel.verify(folder, OPTIONS), { code: 'LEVEL_CORRUPTION' })
  t.like(report, { damage: [{ file: path }] })
  for (const [place, call] of CALLS.entries()) {
    await using(folder, call).then(
      (answer) => t.true(answer === ANSWERS[place], `call ${place}`),
      (error) =>
        t.true(hasCode(error, 'LEVEL_CORRUPTION') && (error.cause ?? error).message.includes(path), error.stack),
    )
  }
  return (await LearnedLevel.verify(folder, { ...OPTIONS, repair: true })).damage[0]
}

for (const [kind, keyspace] of Object.entries({ seed: 1, heavy: 2 })) {
  test.serial(`damage to a ${kind} table loses nothing`, async (t) => {
    const { file, bytes } = existingManifest(SOUND)
      .runs.flatMap(({ tables }) => tables)
      .find((entry) => entry.keyspace === keyspace)
    for (const offset of [0, bytes >> 1, bytes - 1, undefined]) {
      const folder = copyOfSound()
      const path = pathOf(folder, file, 'table')
      if (offset === undefined) rmSync(path)
      else flip(path, offset)
      t.like(await repair(t, folder, path), { lost: false, lostKeys: undefined })
      const tables = readdirSync(folder).filter((name) => name.endsWith('.table'))
      t.is(tables.length, existingManifest(folder).runs.flatMap(({ tables }) => tables).length)
      await expectAnswers(t, folder, ANSWERS)
    }
  })
}

const long = (start, end) => ({ class: 'a', sequence: 'long', start, end })
const short = (start, end) => ({ class: 'a', sequence: 'short', start, end })
const LOSSES = [
  { pages: [0], regions: [long(0, PAGE_BASES)] },
  { pages: [1], regions: [long(PAGE_BASES, 2 * PAGE_BASES)] },
  { pages: [2], regions: [long(2 * PAGE_BASES, LONG.length), short(0, 1000)] },
  { pages: [0, 1, 3], regions: [long(0, 2 * PAGE_BASES), short(1000, 1102)] },
]

for (const { pages, regions } of LOSSES) {
  test.serial(`the loss of pages ${pages.join()} costs only the regions reported`, async (t) => {
    const folder = copyOfSound()
    damagePages(folder, pages)
    const damage = await repair(t, folder, firstAttachment(folder).path)
    t.deepEqual([damage.lost, damage.lostRegions], [true, regions])
    const expected = await answersOf(await build('rows', regions))
    await expectAnswers(t, folder, expected)
    await using(folder, (db) => db.compact())
    await expectAnswers(t, folder, expected)
  })
}

test.serial('the neighbours of a lost page can be lost later', async (t) => {
  const folder = copyOfSound()
  const lost = []
  for (const page of [1, 2, 0]) {
    damagePages(folder, [page])
    lost.push(...(await LearnedLevel.verify(folder, { ...OPTIONS, repair: true })).damage[0].lostRegions)
    await expectAnswers(t, folder, await answersOf(await build('rows', lost)))
  }
})

test.serial('verify finds a flipped byte at either end of any page', async (t) => {
  const folder = copyOfSound()
  const { path, pageEnds } = firstAttachment(folder)
  for (const offset of [0, ...pageEnds.flatMap((end) => [end - 5, end - 1, end])].slice(0, -1)) {
    flip(path, offset)
    await t.throwsAsync(LearnedLevel.verify(folder, OPTIONS), { code: 'LEVEL_CORRUPTION' })
    flip(path, offset)
  }
})

test.serial('bases that are lost with their names are reported by coordinate', async (t) => {
  const folder = copyOfSound()
  for (const name of ['bases', 'sequences']) rmSync(firstAttachment(folder, name).path)
  const { damage } = await LearnedLevel.verify(folder, { ...OPTIONS, repair: true })
  t.deepEqual(
    damage.flatMap(({ lostRegions = [] }) => lostRegions),
    [{ class: 'a', start: 0, end: LONG.length + 1102 }],
  )
  await expectAnswers(t, folder, await answersOf(await build('rows', [long(0, LONG.length), short(0, 1102)])))
})

test.serial('a repair that is stopped leaves the store as it was', async (t) => {
  const folder = copyOfSound()
  damagePages(folder, [1])
  const before = existingManifest(folder)
  const stop = new AbortController()
  const onProgress = ({ stage }) => stage === 'sorting' && stop.abort()
  await t.throwsAsync(LearnedLevel.verify(folder, { ...OPTIONS, repair: true, signal: stop.signal, onProgress }), {
    code: 'LEVEL_ABORTED',
  })
  t.deepEqual(existingManifest(folder), before)
  t.regex(
    await outputOf(['verify', folder, '--repair']),
    /LOST: 65536 bases of a .*\n {2}lost from a: long:65537-131072\n/,
  )
})

test.serial('the bases beside a lost page can be read, and its own are refused', async (t) => {
  const folder = copyOfSound()
  damagePages(folder, [1])
  await LearnedLevel.verify(folder, { ...OPTIONS, repair: true })
  await using(folder, async (db) => {
    const read = async (start, end) => db.sequence('long', { start, end })
    t.true((await read(0, PAGE_BASES)) === LONG.slice(0, PAGE_BASES))
    t.true((await read(2 * PAGE_BASES, LONG.length)) === LONG.slice(2 * PAGE_BASES))
    for (const start of [PAGE_BASES, 2 * PAGE_BASES - 1])
      await t.throwsAsync(read(start, start + 1), { message: /lost in a repair/ })
  })
})

test.serial('a repair that fails at any step can be run again, and one of the two reports the loss', async (t) => {
  const expected = await answersOf(await build('rows', LOSSES[1].regions))
  let failures = 0
  for (let failing = 0, reached = true; reached; failing += 3) {
    const simulated = new SimulatedDisk()
    const folder = join(simulated.root, 'store')
    const mend = () => LearnedLevel.verify(folder, { ...OPTIONS, repair: true })
    try {
      cpSync(SOUND, folder, { recursive: true })
      damagePages(folder, [1])
      simulated.beforeStep = (step) => step === failing
      const first = await mend().catch((error) => (failures++, error.report))
      reached = simulated.steps > failing
      simulated.beforeStep = () => false
      const damage = [...(await mend()).damage, ...first.damage]
      t.deepEqual(damage.find(({ lostRegions }) => lostRegions)?.lostRegions, LOSSES[1].regions)
      t.true((await using(folder, CALLS[0])) === expected[0], `after step ${failing}`)
    } finally {
      simulated.remove()
    }
  }
  t.true(failures > 5)
})

test.serial('a lost delete is reported to show indexed k-mers again', async (t) => {
  const folder = copyOfSound()
  const { file } = existingManifest(folder)
    .runs.flatMap(({ tables }) => tables)
    .find(({ keyspace }) => keyspace === 0)
  rmSync(pathOf(folder, file, 'table'))
  const { damage } = await LearnedLevel.verify(folder, { ...OPTIONS, repair: true })
  t.regex(damage[0].outcome, /visible again/)
  t.is(await using(folder, (db) => db.count(DELETED)), 1)
})
