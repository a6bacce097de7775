import { mkdirSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import test from 'ava'
import { storeOf } from '../genome/classify/genomes.js'
import { scratchPath } from '../support/scratch.js'

function filesAt(...names) {
  const root = scratchPath('samples')
  return names.map((name) => {
    const path = join(root, name)
    mkdirSync(dirname(path), { recursive: true })
    writeFileSync(path, '>contig\nGATTACA\n')
    return path
  })
}

test('files of one name are told apart by as many folders as it takes', async (t) => {
  const db = await storeOf(t, {}, { k: 5 })
  const files = filesAt('s1/contigs.fa', 's2/contigs.fa.gz', 's2/other.fa', 'a/asm/final.fa', 'b/asm/final.fa')
  const classes = ['s1/contigs', 's2/contigs', 'other', 'a/asm/final', 'b/asm/final']
  t.deepEqual((await db.index(files)).classes, classes)
  t.deepEqual((await db.index(files, { replace: true })).classes, classes)
  t.is(db.count('GATTA'), 5)
})

test('files that no folder tells apart are refused, and neither is dropped', async (t) => {
  const db = await storeOf(t, {}, { k: 5 })
  for (const options of [{}, { replace: true }]) {
    await t.throwsAsync(db.index(filesAt('s/x.fa', 's/x.fq'), options), {
      code: 'LEARNED_CLASS_EXISTS',
      message: /x\.fa and .*x\.fq would both be class x: .*--class/,
    })
  }
})

test('append adds files of one name to the class of that name, and otherwise keeps them apart', async (t) => {
  const db = await storeOf(t, {}, { k: 5 })
  const appended = async (files) => (await db.index(files, { append: true, onWarning: () => {} })).classes
  const files = filesAt('one/s.fa', 'two/s.fa')
  t.deepEqual(await appended(files), ['one/s', 'two/s'])
  t.deepEqual(await appended(filesAt('one/s.fa', 'one/s.fq')), ['s'])
  t.deepEqual(await appended(files), ['s'])
})
