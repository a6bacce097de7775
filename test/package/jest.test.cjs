// Uses the installed library under Jest as it comes, which has its own `require` and no `import()`. Its tests have
// other built-in classes than Node's own modules have.
const { mkdtempSync, rmSync } = require('node:fs')
const { tmpdir } = require('node:os')
const { join } = require('node:path')
const { ClassicLevel } = require('classic-level')
const { KmerLevel, LearnedLevel, Topics } = require('learned-level')

const root = mkdtempSync(join(tmpdir(), 'learned-level-jest-'))
afterAll(() => rmSync(root, { recursive: true }))
jest.setTimeout(120_000)

const bytesOf = (text) => new TextEncoder().encode(text)
const MANY = Array.from({ length: 20_000 }, (_, i) => ({ type: 'put', key: `key-${i}`, value: `value-${i}` }))

function randomBases(length, seed) {
  return Array.from({ length }, () => 'ACGT'[(seed = (seed * 48_271) % 0x7fffffff) % 4]).join('')
}

test('a store opens, locks, and keeps strings and bytes', async () => {
  const db = new LearnedLevel(join(root, 'plain'))
  await db.put('text', 'value')
  for (const value of [Uint8Array.of(1, 2, 3), bytesOf('\x01\x02\x03'), Buffer.from([1, 2, 3])]) {
    for (const encoding of ['view', 'buffer']) {
      const options = { keyEncoding: encoding, valueEncoding: encoding }
      await db.put(value, value, options)
      expect(Array.from(await db.get(value, options))).toEqual([1, 2, 3])
    }
  }
  await expect(new LearnedLevel(db.location).open()).rejects.toMatchObject({ cause: { code: 'LEVEL_LOCKED' } })
  await db.close()
  await db.open()
  expect(await db.get('text')).toBe('value')
  await db.close()
})

test('workers flush, compact and back up', async () => {
  const db = new LearnedLevel(join(root, 'workers'), { threads: 2 })
  for (let run = 0; run < 2; run++) await db.batch(MANY).then(() => db.flush())
  await db.compact()
  expect(db.getSync('key-12345')).toBe('value-12345')
  await db.backup(join(root, 'backup'))
  await db.close()
  expect(await LearnedLevel.verify(join(root, 'backup'))).toMatchObject({ rows: MANY.length, damage: [] })
})

test('a LevelDB folder is imported, and exported again', async () => {
  const level = new ClassicLevel(join(root, 'level'))
  await level.batch(MANY)
  await level.compactRange('a', 'z')
  await level.close()
  const db = new LearnedLevel(join(root, 'imported'))
  expect(await db.import(level.location)).toBe(MANY.length)
  expect(await db.export(join(root, 'exported'))).toBe(MANY.length)
  await db.close()
})

test('genomes are indexed, and reads classified', async () => {
  const db = new KmerLevel(join(root, 'kmers'), { threads: 2 })
  const [a, b] = [randomBases(300_000, 1), randomBases(300_000, 2)]
  await db.index([{ name: 'a', sequence: a }], { class: 'a' })
  await db.index([{ name: 'b', sequence: bytesOf(b) }], { class: 'b' })
  await db.compact()
  expect(await db.plotModels()).toMatch('<svg')
  expect(db.count(a.slice(0, 31))).toBe(1)
  expect(db.classify(a.slice(100, 250))).toMatchObject({ classes: ['a'] })
  expect(db.classify(bytesOf(b.slice(0, 150)), bytesOf(b.slice(300, 450)))).toMatchObject({ classes: ['b'] })
  await db.close()
})

test.each(['en', 'de'])('topics are learned and told apart in %s', async (language) => {
  const topics = new Topics(join(root, language), { language })
  await topics.learn([
    { topic: 'sport', text: 'a late goal' },
    { topic: 'food', text: 'butter and flour' },
  ])
  expect(topics.classify('goal').topic).toBe('sport')
  await topics.close()
})

test('an open store outlasts fake timers, and a reset of the modules', async () => {
  const db = new LearnedLevel(join(root, 'reset'), { threads: 2 })
  await db.open()
  jest.resetModules()
  jest.useFakeTimers()
  await db.batch(MANY)
  await db.compact()
  expect(await db.verify()).toMatchObject({ rows: MANY.length })
  await expect(new (require('learned-level').Level)(db.location).open()).rejects.toMatchObject({
    cause: { code: 'LEVEL_LOCKED' },
  })
  await db.close()
  jest.useRealTimers()
})
