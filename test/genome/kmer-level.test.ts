import test from 'ava'
import { KmerLevel, LearnedLevel } from '../../src/index.js'
import { scratchPath } from '../support/scratch.js'

async function open(t, options) {
  const db = new KmerLevel(scratchPath(), options)
  t.teardown(() => db.close())
  await db.open()
  return db
}

test('numbers come back exactly, from memory and from tables', async (t) => {
  const db = await open(t, { k: 5 })
  const numbers = [0, 63, 64, 2 ** 27 - 1, 2 ** 27, 2 ** 31, 2 ** 32 + 1, 2 ** 52 + 1, Number.MAX_SAFE_INTEGER, 5, 5]
  await db.put('acgua', numbers)
  await db.append('ACGTA', new Uint32Array([7]), { class: 'sample' })
  await db.put('TTTTT', [])
  for (const step of [async () => {}, () => db.flush()]) {
    await step()
    t.deepEqual(await db.getMany(['ACGTA', 'TTTTT', 'TACGT']), [[...numbers, 7], [], undefined])
    t.deepEqual(db.getSync('ACGTA', { class: 'sample' }), [7])
    t.deepEqual([db.count('ACGTA'), db.count('CCCCC')], [12, 0])
  }
})

test('a canonical store makes one key of both strands', async (t) => {
  const db = await open(t, { k: 3, canonical: true })
  await db.put('TTG', [1])
  await db.put('CAA', [2])
  t.deepEqual(await db.iterator().all(), [['CAA', [2]]])
  t.deepEqual(await db.get('TTG'), [2])
})

test('bounds, whole or partial, sort as text does', async (t) => {
  const db = await open(t, { k: 5 })
  const kmers = ['AAAAA', 'AAAAC', 'ACAAA', 'ACAAC', 'ACGTT', 'CAAAA', 'TTTTT']
  await db.batch(kmers.map((key) => ({ type: 'put', key, value: [1] })))
  for (const bound of ['', 'A', 'AC', 'ACAA', 'ACAAA', 'C', 'TTTT', 'TTTTT']) {
    t.deepEqual(
      await db.keys({ gt: bound }).all(),
      kmers.filter((kmer) => kmer > bound),
    )
    t.deepEqual(
      await db.keys({ gte: bound }).all(),
      kmers.filter((kmer) => kmer >= bound),
    )
    t.deepEqual(
      await db.keys({ lt: bound }).all(),
      kmers.filter((kmer) => kmer < bound),
    )
    t.deepEqual(
      await db.keys({ lte: bound }).all(),
      kmers.filter((kmer) => kmer <= bound),
    )
  }
})

test('neighbors are oriented as asked', async (t) => {
  const db = await open(t, { k: 4, canonical: true })
  await db.index([{ sequence: 'CTTGCA' }, { sequence: 'TTGCC' }])
  t.deepEqual(db.neighbors('ttgc'), { next: ['TGCA', 'TGCC'], previous: ['CTTG'] })
  t.deepEqual(db.neighbors('GCAA'), { next: ['CAAG'], previous: ['GGCA', 'TGCA'] })
  t.throws(() => db.neighbors('NTGC'), { code: 'LEVEL_INVALID_KEY' })
})

test('bad keys and values are refused by name, and their batch is not written', async (t) => {
  const db = await open(t, { k: 4 })
  for (const key of ['ACG', 'ACGTA', 'ACGN', 'ACG\u0141', 1234]) {
    await t.throwsAsync(db.put(key, [1]), { code: 'LEVEL_INVALID_KEY', message: new RegExp(String(key)) })
  }
  for (const value of [[-1], [1.5], [2 ** 53], [NaN], ['1'], 7, 'text']) {
    const good = { type: 'put', key: 'AAAA', value: [1] }
    await t.throwsAsync(db.batch([good, { ...good, value }]), { code: 'LEVEL_INVALID_VALUE' })
  }
  t.deepEqual(await db.keys().all(), [])
})

test('settings are stored, and a store of other settings or other keys is refused', async (t) => {
  const location = scratchPath()
  const made = new KmerLevel(location, { k: 7, canonical: true })
  await made.put('TTTTTTT', [3])
  await made.close()
  const reopened = new KmerLevel(location)
  t.deepEqual(await reopened.iterator({ gte: 'A' }).all(), [['AAAAAAA', [3]]])
  await reopened.close()

  const plain = new LearnedLevel(scratchPath())
  await plain.open()
  await plain.close()
  const refusal = async (...args) => (await t.throwsAsync(new KmerLevel(...args).open())).cause.message
  t.regex(await refusal(location, { k: 9 }), /k=7, not 9/)
  t.regex(await refusal(scratchPath(), { k: 256 }), /1 to 255, not 256/)
  t.regex(await refusal(plain.location), /not k-mers/)
})
