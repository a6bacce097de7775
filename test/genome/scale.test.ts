// The arithmetic past 2^32, and the bounds on memory, at sizes that a test can afford.
import { mkdirSync } from 'node:fs'
import test from 'ava'
import { FilterBank } from '../../src/bloom/filter-bank.js'
import { ByteBuffer } from '../../src/codec/bytes.js'
import { Column } from '../../src/codec/column.js'
import { disk } from '../../src/engine/fs/disk.js'
import { APPEND, borrowSnapshot } from '../../src/engine/index.js'
import { LeafIndex } from '../../src/engine/table/leaf-index.js'
import { Table } from '../../src/engine/table/table.js'
import { decodeManifest, emptyStore, writeManifest } from '../../src/engine/version/manifest.js'
import { gatherTask } from '../../src/genome/build/sort/gather.js'
import { planSort, divideBins } from '../../src/genome/build/sort/plan.js'
import { scatterTask } from '../../src/genome/build/sort/scatter.js'
import { SpillFiles } from '../../src/genome/build/sort/spill.js'
import { PositionReader } from '../../src/genome/index/positions.js'
import { BINS, MAX_LOAD_BASES } from '../../src/genome/index/records.js'
import { newSchema, withSettings } from '../../src/genome/index/settings.js'
import { encodeBases } from '../../src/genome/sequence/bases.js'
import { KmerLevel } from '../../src/index.js'
import { outputOf } from '../support/cli.js'
import { LAMBDA, randomBases, referenceIndex, textOf } from '../support/dna.js'
import { scratchPath } from '../support/scratch.js'
import { fileOf } from '../support/sequences.js'

function open(t, options) {
  const db = new KmerLevel(scratchPath(), options)
  t.teardown(() => db.close())
  return db
}

function newFolder() {
  const folder = scratchPath()
  mkdirSync(folder)
  return folder
}

for (const edge of [2 ** 27, 2 ** 31, 2 ** 32, 2 ** 34, 2 ** 48]) {
  test(`a load whose coordinates cross ${edge}`, async (t) => {
    const bases = randomBases(200, 1)
    const first = edge - 100
    const db = open(t, { k: 21, canonical: true })
    await db.open()
    await db.store.ingest({}, async (ingest) => (ingest.schema = withSettings(ingest.schema, { nextPosition: first })))
    await db.index([{ name: 's', sequence: bases }])
    await db.close()
    await db.open()
    const offsets = Array.from({ length: 180 }, (_, offset) => offset)
    t.deepEqual(
      [...db.scan(bases).positions],
      offsets.map((offset) => first + offset),
    )
    t.deepEqual(db.locate(bases.slice(100, 121)), [{ class: 'sequences', sequence: 's', offset: 100, strand: '+' }])
    t.deepEqual(db.resolve(edge + 1), { class: 'sequences', sequence: 's', offset: 101 })
  })
}

for (const edge of [2 ** 30, 2 ** 31, 2 ** 32, MAX_LOAD_BASES - 200]) {
  test(`a block ${edge} bases into its load, spilled as far into sparse files`, async (t) => {
    const bases = randomBases(100, 2).repeat(2)
    const position = edge - 90
    const space = { folder: newFolder(), nextFile: new Int32Array([1]) }
    const files = new SpillFiles(3)
    files.create(space)
    files.spill.sizes.fill(BigInt(Math.min(edge, 2 ** 33) - 50))
    const chunk = { overlap: new Uint8Array(), codes: encodeBases(`${bases}N`), starts: Int32Array.of(0, 201) }
    const block = await scatterTask.run({ k: 32, canonical: false, spill: files.spill, chunk, position })
    const binSizes = Float64Array.from({ length: BINS }, (_, bin) => block.binStarts[bin + 1] - block.binStarts[bin])
    const classes = { classStarts: Float64Array.of(0, 2 * edge), classTags: Int32Array.of(APPEND + 1, APPEND + 2) }
    const format = { keyBytes: 8, positionBytes: 7, firstPosition: 0, ...classes }
    const schema = newSchema({ k: 32 })
    const limits = { schema, maxRecords: 1000, maxTableRows: 1000, stop: new Int32Array(1) }
    const [entry] = await gatherTask.run({
      space,
      spill: files.spill,
      format,
      firstBin: 0,
      binSizes,
      blocks: [block],
      ...limits,
    })
    files.freeBelow(BINS)

    const snapshot = await borrowSnapshot({
      schema,
      classes: [1, 2].map((id) => ({ id, name: `${id}`, ingested: true })),
      runs: [{ tables: [Table.open(space.folder, entry).handle], cleared: [] }],
      attachments: [],
      logs: [],
    })
    const reader = new PositionReader()
    for (const [kmer, offsets] of referenceIndex([bases], 32, false)) {
      const key = new ByteBuffer()
      key.view.setBigUint64(
        0,
        Array.from<string>(kmer).reduce((sum, base) => 4n * sum + BigInt('ACGT'.indexOf(base)), 0n),
      )
      key.length = 8
      const { tags, values } = snapshot.find(key)
      reader.at = 0
      t.deepEqual(
        offsets.map((_, part) => [reader.next(values.data.bytes), tags[part] - APPEND]),
        offsets.map((offset) => [position + offset, offset < 90 ? 1 : 2]),
      )
    }
  })
}

test('counts past 2^32 are exact in every report', async (t) => {
  const db = open(t, { k: 4, counts: true })
  await db.append('ACGT', 2 ** 32 - 2)
  await db.index([{ sequence: 'ACGTNACGTNACGT' }])
  await db.compact()
  const count = 2 ** 32 + 1
  t.deepEqual([db.count('ACGT'), ...db.counts('ACGT')], [count, count])
  t.is(await textOf(db.dump({ lower: 2 ** 32 })), `ACGT ${count}\n`)
  t.is(await textOf(db.query({ kmers: [['ACGT']] })), `ACGT ${count}\n`)
  t.deepEqual(await db.histo(), [[count, 1]])
  t.like(await db.stats(), { total: count, maxCount: count })
})

test('sizes and offsets past 2^32 survive the leaf index and the manifest', async (t) => {
  const fences = Column.of([1, 2, 3, 4].map((byte) => Uint8Array.of(byte)))
  const stored = ByteBuffer.from(LeafIndex.encode(fences, [2 ** 31 - 1, 2 ** 31 - 1, 7, 9], [], []))
  t.deepEqual(
    [...new LeafIndex(stored, { leaves: 4, hasPacks: false, bulkyLeaves: 0 }).offsets],
    [0, 2 ** 31 - 1, 2 ** 32 - 2, 2 ** 32 + 5, 2 ** 32 + 14],
  )

  const [folder, key, huge] = [newFolder(), Uint8Array.of(1), 2 ** 40 + 1]
  const table = {
    file: 1,
    bytes: huge,
    savedBytes: huge,
    rows: huge,
    firstKey: key,
    lastKey: key,
    footerBytes: 1,
    checksum: 1,
    id: 7,
    keyspace: 2,
  }
  const attachment = { file: 2, id: 8, name: 'pages', pageEnds: [huge], summary: key, owners: [] }
  await writeManifest(folder, {
    ...emptyStore(),
    runs: [{ tables: [table], cleared: [key] }],
    attachments: [attachment],
  })
  const { runs, attachments } = decodeManifest(disk.readFile(`${folder}/manifest.pb`), folder)
  t.deepEqual([runs, attachments], [[{ tables: [table], cleared: [key] }], [attachment]])
})

test('a filter of more than 2^32 bits uses all of them', (t) => {
  // Only the pages that are touched get memory.
  const bank = new FilterBank(FilterBank.shapeFor(2 ** 30, 10, 1))
  const lastBlock = () => bank.bits.subarray(-64)
  t.is(bank.bits.length * 8, 10 * 2 ** 30)
  bank.add(-1, 12345, 0)
  t.true(lastBlock().some((byte) => byte !== 0))
  t.true(bank.has(-1, 12345, 0))
  // This key's block lies 2^32 bits before that one.
  t.false(bank.has(Math.floor(0.6 * 2 ** 32) - 1, 12345, 0))
})

test('the plan for a trillion k-mers covers every bin, in a bounded number of shares', (t) => {
  const bounds = divideBins(new Float64Array(BINS).fill(2 ** 28), planSort({ threads: 2, bytesEach: 2 ** 33 }, 3))
  t.deepEqual(
    bounds,
    Array.from({ length: 257 }, (_, share) => 16 * share),
  )
})

test('a load of more blocks than memory can track writes several runs', async (t) => {
  // Each file is too large to be joined with the next, and has ten k-mers.
  const sequences = Array.from({ length: 512 }, (_, i) => randomBases(30, i % 300) + 'N'.repeat(20_000))
  const files = sequences.map((sequence) => fileOf(`>s\n${sequence}\n`))
  const db = open(t, { k: 21, memory: 1 << 20 })
  t.like(await db.index(files, { layout: 'rows' }), { kmers: 5120 })
  t.like(await db.stats(), { runs: 2 })
  t.deepEqual(await db.iterator().all(), [...referenceIndex(sequences, 21, false)])
})

for (const counts of [false, true]) {
  test(`counts=${counts}: small files share their blocks, and keep their classes`, async (t) => {
    const sequences = Array.from({ length: 600 }, (_, i) => randomBases(i === 300 ? 70_000 : i, i))
    const files = sequences.map((sequence) => fileOf(`>s\n${sequence}\n`))
    const db = open(t, { k: 21, counts, memory: 1 << 20 })
    const { classes } = await db.index(files, { layout: 'rows' })
    t.like(await db.stats(), { runs: 1 })
    const expected = [...referenceIndex(sequences, 21, false)]
    const entries = expected.map(([kmer, positions]) => [kmer, counts ? positions.length : positions])
    t.true(JSON.stringify(await db.iterator().all()) === JSON.stringify(entries))
    for (const [i, sequence] of sequences.entries()) {
      if (i >= 21)
        t.deepEqual(
          [db.classesOf(sequence.slice(0, 21)), db.classesOf(sequence.slice(-21))],
          [[classes[i]], [classes[i]]],
        )
    }
  })
}

for (const k of [13, 21, 50]) {
  test(`k=${k}: a large bin, whose keys tie at every depth, is sorted`, async (t) => {
    const stem = `ACGTCA${randomBases(k - 6, 1)}`
    const kmerOf = (i) => (stem.slice(0, 6 + (i % (k - 6))) + randomBases(k, i % 50_000)).slice(0, k)
    const sequence = Array.from({ length: 80_000 }, (_, i) => kmerOf(i)).join('N')
    const db = open(t, { k, threads: 0 })
    await db.index([{ sequence }], { layout: 'rows' })
    t.true(JSON.stringify(await db.iterator().all()) === JSON.stringify([...referenceIndex([sequence], k, false)]))
  })
}

for (const counts of [false, true]) {
  test(`counts=${counts}: a read that is held whole may have more k-mers than are sorted at once`, async (t) => {
    const reads = [randomBases(30, 1), `${'A'.repeat(99)}C`.repeat(5000), randomBases(150_000, 2), randomBases(40, 3)]
    const file = fileOf(reads.map((bases, i) => `@r${i}\n${bases}\n+\n${'I'.repeat(bases.length)}\n`).join(''))
    const db = open(t, { k: 21, counts, threads: 0, memory: 1 << 20 })
    await db.index(file, { minQuality: 20, classPerSequence: true })
    const entries = [...referenceIndex(reads, 21, false)].map(([kmer, found]) => [kmer, counts ? found.length : found])
    t.true(JSON.stringify(await db.iterator().all()) === JSON.stringify(entries))
    t.deepEqual(
      reads.map((bases) => db.classesOf(bases.slice(-21))),
      [['r0'], ['r1'], ['r2'], ['r3']],
    )
  })
}

test('a k-mer with megabytes of positions is counted and listed without being held', async (t) => {
  const kmer = 'C'.repeat(11)
  const db = open(t, { k: 11, canonical: true, threads: 0 })
  const run = (name, windows) => ({ name, sequence: 'G'.repeat(windows + 10) })
  await db.index([run('x', 300_000), run('y', 200_000), { name: 'z', sequence: 'AAAAAAAAAAANGGGGGGGGGGA' }], {
    classPerSequence: true,
  })
  await db.index([run('w', 100_000)], { classPerSequence: true })
  await db.append(kmer, [5], { class: 'late' })
  const held = () => db.store.lookup.parts.values.data.length

  t.deepEqual([db.count(kmer), db.count(kmer, { class: 'y' }), ...db.counts(kmer)], [600_001, 200_000, 600_001])
  t.true(held() < 300_000)
  t.deepEqual(db.classesOf(kmer), ['x', 'y', 'w', 'late'])
  t.deepEqual([...db.scan(kmer, { maxHits: 3 }).positions], [0, 1, 2])
  t.true(held() < 300_000)
  t.deepEqual(Array.from(db.scan(kmer, { maxHits: 300_001 }).positions.slice(-2)), [299_999, 300_010])
  t.is((await db.get(kmer)).length, 600_001)

  t.is(await textOf(db.dump()), `AAAAAAAAAAA 1\n${kmer} 600001\nGGGGGGGGGGA 1\n`)
  t.is(await textOf(db.dump({ class: ['x', 'w'] })), `${kmer} 400000\n`)
  t.is(await textOf(db.dump({ notClass: 'x', upper: 600_000 })), 'AAAAAAAAAAA 1\nGGGGGGGGGGA 1\n')
  const lines = (name, count, shown, strand) =>
    Array.from({ length: count }, (_, at) => `${name}\t${at}\t${at + 11}\t${shown}\t0\t${strand}\t${name}\n`).join('')
  const dumped = await textOf(db.dump({ class: ['y', 'w'], positions: true }))
  t.true(dumped === lines('y', 200_000, kmer, '-') + lines('w', 100_000, kmer, '-'))
  const asked = 'G'.repeat(11)
  const answered = await textOf(db.query({ kmers: [[asked]] }, { class: 'x', positions: true }))
  t.true(answered === lines('x', 300_000, asked, '+'))
})

test('indexes that do not fit are dropped, and read again when needed', async (t) => {
  const db = open(t, { k: 21, threads: 0, memory: 1 << 20 })
  const bases = randomBases(2_000_000, 3)
  await db.index([{ sequence: bases }], { layout: 'rows' })
  const { tables } = db.store.versions.current
  // As if each index took 20 MB.
  for (const table of tables) Object.assign(table, { indexBytes: 20 << 20 })
  t.true(tables.length > 2)
  const first = tables[0].index
  t.true(tables[0].index === first)
  for (let at = 0; at < 50; at++) t.deepEqual(db.getSync(bases.substr(at, 21)), [at])
  t.false(tables[0].index === first)
})

test('every command that handles a whole store takes --memory', async (t) => {
  const [shard, db] = [scratchPath(), scratchPath()]
  const within = (...args) => outputOf([...args, '--memory', '8M'])
  await within('index', shard, LAMBDA, '--shard', '1/1')
  await within('merge', db, shard)
  await within('compact', db)
  t.regex(await within('classify', db, LAMBDA), /^C\t/)
  const [dumped, queried] = [await within('dump', db), await within('query', db, '-s', LAMBDA)]
  t.true(dumped.trimEnd() === queried.trimEnd().split('\n').sort().join('\n'))
})
