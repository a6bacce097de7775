import { existsSync, mkdtempSync, readdirSync, rmSync, statSync, truncateSync } from 'node:fs'
import { join } from 'node:path'
import { gzipSync } from 'node:zlib'
import test from 'ava'
import { HashSample } from '../../../src/genome/build/shards/sample.js'
import { KmerLevel } from '../../../src/index.js'
import { seededRandom } from '../../../src/models/random.js'
import { cli, outputOf } from '../../support/cli.js'
import { randomBases, textOf } from '../../support/dna.js'
import { scratchPath } from '../../support/scratch.js'
import { fileOf } from '../../support/sequences.js'

const SMALL = [
  { name: 'a', sequence: `${randomBases(3000, 1)}N${'AT'.repeat(80)}` },
  { name: 'empty', sequence: '' },
  { name: 'b', sequence: randomBases(2000, 1) + randomBases(1000, 2) },
]

async function using(location, options, use) {
  const db = new KmerLevel(location, { threads: 0, ...options })
  try {
    await db.open()
    return await use(db)
  } finally {
    await db.close()
  }
}

async function build(records, options = {}, load = {}) {
  const location = scratchPath()
  await using(location, options, (db) => db.index(records, load))
  return location
}

function buildSet(records, count, options = {}, load = {}) {
  const shards = Array.from({ length: count }, (_, i) => ({ index: i + 1, count }))
  return Promise.all(shards.map((shard) => build(records, options, { ...load, shard })))
}

async function merged(shards, location = scratchPath()) {
  await using(location, {}, (db) => db.merge(shards))
  return location
}

const read = (location, use) => using(location, { readOnly: true }, use)
const tablesIn = (location) =>
  readdirSync(location).flatMap((name) => (name.endsWith('.table') ? join(location, name) : []))

function contentsOf(location) {
  return read(location, async (db) => ({
    classes: db.classes(),
    counts: await textOf(db.dump()),
    positions: (await db.stats()).counts ? '' : await textOf(db.dump({ positions: true })),
  }))
}

for (const options of [{ k: 1 }, { k: 6 }, { k: 15, counts: true }, { k: 31, canonical: true }, { k: 70 }]) {
  test(`${JSON.stringify(options)}: merged shards equal one build, and their dumps partition it`, async (t) => {
    const load = { classPerSequence: true }
    const whole = await contentsOf(await build(SMALL, options, load))
    const shards = await buildSet(SMALL, 5, options, load)
    t.deepEqual(await contentsOf(await merged(shards.toReversed())), whole)
    t.is((await Promise.all(shards.map(contentsOf))).map(({ counts }) => counts).join(''), whole.counts)
  })
}

test('one shard of one, and shards of nothing, merge too', async (t) => {
  t.deepEqual(await contentsOf(await merged(await buildSet(SMALL, 1))), await contentsOf(await build(SMALL)))
  const nothing = await merged(await buildSet([{ sequence: 'ACG' }], 3))
  t.deepEqual(await contentsOf(nothing), { classes: ['sequences'], counts: '', positions: '' })
})

const atRich = randomBases(400_000, 3, 'AAAATTTTCG')
const SKEWED: Record<string, [string[], object]> = {
  'an AT-rich genome': [[atRich], { canonical: true }],
  'a repeat with many copies': [[randomBases(200_000, 4) + randomBases(2000, 5, 'AC').repeat(150)], {}],
  'counts of deep and shallow coverage': [
    [atRich.slice(0, 20_000).repeat(20), randomBases(200_000, 6)],
    { counts: true },
  ],
  'many classes that share k-mers': [
    [...Array(8).fill(atRich.slice(0, 40_000)), randomBases(200_000, 7, 'GGCCAT')],
    {},
  ],
}
for (const [name, [sequences, options]] of Object.entries(SKEWED)) {
  test.serial(`shards of ${name} are within 10% of one size`, async (t) => {
    const records = sequences.map((sequence) => ({ sequence }))
    const shards = await buildSet(records, 4, options, { classPerSequence: true })
    const sizes = shards.map((shard) => tablesIn(shard).reduce((sum, path) => sum + statSync(path).size, 0))
    t.true(Math.max(...sizes) <= 1.1 * Math.min(...sizes), sizes.join())
  })
}

test('a sample is the same in any order, and with any repeats', (t) => {
  const random = seededRandom(1)
  const items = Array.from({ length: 5000 }, (_, feature) => [(random() * 2 ** 32) | 0, feature])
  const [forwards, backwards] = [items, [...items.toReversed(), ...items]].map((order) => {
    const sample = new HashSample(256)
    sample.add(Int32Array.from(order.flat()))
    return { weight: sample.weight, features: [...sample.features()] }
  })
  t.deepEqual(forwards, backwards)
  t.deepEqual(forwards, {
    weight: 32,
    features: items.filter(([hash]) => hash >>> 27 === 0).map(([, feature]) => feature),
  })
})

test.serial('shards agree whatever their threads and memory, from a file, gzip or a pipe', async (t) => {
  const bases = randomBases(500_000, 8, 'AACGTT')
  const fasta = `>one\n${bases}\n>two\n${bases.slice(1000, 90_000)}N${bases.slice(0, 99)}\n`
  const [whole, joined, ...shards] = Array.from({ length: 5 }, () => scratchPath())
  await Promise.all([
    outputOf(['index', whole, fileOf(fasta), '--class', 'g']),
    outputOf(['index', shards[0], fileOf(fasta), '--class', 'g', '--shard', '1/3', '-t', 1]),
    outputOf(['index', shards[1], '-', '--class', 'g', '--shard', '2/3', '--memory', '1M'], fasta),
    outputOf(['index', shards[2], fileOf(gzipSync(fasta.toLowerCase())), '--class', 'g', '--shard', '3/3', '-t', 3]),
  ])
  await outputOf(['merge', joined, shards[2], shards[0], shards[1]])
  const [expected, actual] = await Promise.all([whole, joined].map((db) => outputOf(['dump', db, '--positions'])))
  t.true(actual === expected)
  t.regex(await outputOf(['stats', shards[0]]), /^1\/3 +- +[ACGT]{31}$/m)
  for (const args of [
    ['query', shards[0], 'TGC'.repeat(10) + 'A'],
    ['classify', shards[0], fileOf(fasta)],
  ]) {
    const { status, stdout, stderr } = await cli(args)
    t.deepEqual([status, stdout], [1, ''])
    t.regex(stderr, /is one shard/)
  }
})

test('a shard refuses every call about keys outside its range', async (t) => {
  const [, middle] = await buildSet(SMALL, 3, { k: 21 })
  await using(middle, {}, async (db) => {
    const { from, to } = (await db.stats()).shard
    const keys = await db.keys().all()
    t.true(keys[0] >= from && keys.at(-1) < to)
    t.deepEqual(await db.keys({ gte: from, lt: to }).all(), keys)
    t.is(await db.get(from), undefined)
    for (const key of ['A'.repeat(21), to, 'T'.repeat(21)]) {
      const iterator = db.iterator()
      const calls = [
        () => db.get(key),
        () => db.has(key),
        () => db.getMany([keys[0], key]),
        () => db.count(key),
        () => db.counts(key),
        () => db.scan(key),
        () => db.locate(key),
        () => db.classesOf(key),
        () => db.neighbors(key),
        () => db.put(key, [1]),
        () => db.del(key),
        () => db.keys({ gte: key, lte: key }).all(),
        () => db.clear({ gte: key, lte: key }),
        () => iterator.seek(key),
        () => textOf(db.query({ kmers: [[key]] })),
        () => textOf(db.query({ kmers: [[key]] }, { positions: true })),
      ]
      for (const call of calls) await t.throwsAsync(async () => call(), { code: 'LEARNED_OUT_OF_RANGE' }, String(call))
    }
  })
})

test('merge refuses a set that is incomplete, repeated or mixed, and changes nothing', async (t) => {
  const [a, b, c] = await buildSet(SMALL, 3)
  const third = (records, options = {}, load = {}) =>
    build(records, options, { shard: { index: 3, count: 3 }, ...load })
  const edited = (changes) => third([...SMALL.slice(0, 2), { ...SMALL[2], ...changes }])
  const emptied = await third(SMALL)
  await using(emptied, {}, (db) => db.removeClass('sequences'))
  const cases = [
    [[], /no shards/],
    [[a, c], /shard 2\/3 is missing/],
    [[b], /shards 1\/3, 3\/3 are missing/],
    [[a, b, b, c], /shard 2\/3 is repeated/],
    [[a, b, await build(SMALL)], /is not a shard/],
    [[a, b, scratchPath()], /does not exist/],
    [[a, b, await third(SMALL, { k: 21 })], /k=31 and k=21/],
    [[a, b, await third(SMALL, { counts: true })], /counts=false and counts=true/],
    [[a, b, await third(SMALL, {}, { shard: { index: 3, count: 4 } })], /shard 1\/3 and shard 3\/4/],
    [[a, b, await third(SMALL, {}, { class: 'other' })], /different input/],
    [[a, b, await edited({ name: 'renamed' })], /different input/],
    [[a, b, await edited({ sequence: SMALL[2].sequence.replace('AC', 'AG') })], /different input/],
    [[a, b, emptied], /classes differ/],
  ]
  await using(scratchPath(), {}, async (db) => {
    for (const [shards, message] of cases) await t.throwsAsync(db.merge(shards), { message })
    await t.throwsAsync(db.merge([a, b, c], { signal: AbortSignal.abort() }), { name: 'AbortError' })
    t.deepEqual(tablesIn(db.location), [])
    await db.merge([a, b, c])
    await t.throwsAsync(db.merge([a, b, c]), { message: /is not empty/ })
  })
  await t.throwsAsync(
    using(scratchPath(), { k: 21 }, (db) => db.merge([a, b, c])),
    { message: /k=31, not 21/ },
  )

  const target = scratchPath()
  truncateSync(tablesIn(c)[0], 100)
  t.like(await cli(['merge', target, a, b, c]), { status: 1, stdout: '' })
  t.false(existsSync(target))
})

test('merge shares the tables, and either side outlives the other', async (t) => {
  const shards = await buildSet(SMALL, 2, { k: 21 })
  const before = await Promise.all(shards.map(contentsOf))
  const inodes = (paths) => paths.map((path) => statSync(path).ino).sort((x, y) => x - y)
  const [first, second] = [scratchPath(), await merged(shards)]
  await using(first, {}, async (db) => {
    await db.merge(shards)
    t.deepEqual(inodes(tablesIn(first)), inodes(shards.flatMap(tablesIn)))
    await db.index([{ sequence: 'C'.repeat(22) }], { class: 'later' })
    t.deepEqual(await db.get('C'.repeat(21)), [6161, 6162])
    await t.throwsAsync(db.index(SMALL), { code: 'LEARNED_CLASS_EXISTS' })
    await db.compact()
  })
  await KmerLevel.destroy(first)
  t.deepEqual(await Promise.all(shards.map(contentsOf)), before)
  for (const shard of shards) await KmerLevel.destroy(shard)
  t.deepEqual(await contentsOf(second), await contentsOf(await build(SMALL, { k: 21 })))
})

const otherDevice = existsSync('/dev/shm') && statSync('/dev/shm').dev !== statSync(join(scratchPath(), '..')).dev
;(otherDevice ? test : test.skip)('merge copies tables across file systems', async (t) => {
  const target = mkdtempSync('/dev/shm/learned-level-test-')
  t.teardown(() => rmSync(target, { recursive: true }))
  await merged(await buildSet(SMALL, 3), target)
  t.deepEqual(await contentsOf(target), await contentsOf(await build(SMALL)))
  await read(target, (db) => t.notThrowsAsync(db.verify()))
})

test('shards keep their ranges when extended, and merge once all have the same input', async (t) => {
  const more = [{ name: 'more', sequence: SMALL[0].sequence.slice(500, 900) + randomBases(500, 9) }]
  const extend = (location, load = {}) => using(location, {}, (db) => db.index(more, { class: 'more', ...load }))
  const [whole, shards] = [await build(SMALL), await buildSet(SMALL, 2)]
  await t.throwsAsync(extend(whole, { shard: { index: 1, count: 2 } }), { message: /is not empty/ })
  await t.throwsAsync(extend(shards[0], { shard: { index: 2, count: 2 } }), {
    message: /is shard 1\/2, not shard 2\/2/,
  })
  await extend(shards[0], { shard: { index: 1, count: 2 } })
  await t.throwsAsync(merged(shards), { message: /different input/ })
  await using(shards[1], {}, async (db) => {
    await t.throwsAsync(db.index([fileOf('not a sequence')]), { code: 'LEARNED_BAD_INPUT' })
    await db.index(more, { class: 'more' })
  })
  await extend(whole)
  t.deepEqual(await contentsOf(await merged(shards)), await contentsOf(whole))
})

test('a store takes no write while it is becoming a shard', async (t) => {
  await using(scratchPath(), { k: 5 }, async (db) => {
    async function* records() {
      await t.throwsAsync(db.put('TTTTT', [1]), { message: /takes no writes/ })
      yield* SMALL
    }
    await db.index(records(), { shard: { index: 1, count: 2 } })
    await t.notThrowsAsync(db.put('AAAAA', [1]))
  })
})

test('a malformed --shard is refused, and leaves no store', async (t) => {
  const [target, file] = [scratchPath(), fileOf('>a\nACGT\n')]
  for (const shard of ['0/2', '3/2', '1', '1/x', '1/5000']) {
    const { status, stderr } = await cli(['index', target, file, '--shard', shard])
    t.is(status, 1)
    t.regex(stderr, /I\/N|from 1 to 1024/)
  }
  t.false(existsSync(target))
})
