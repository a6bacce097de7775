import { once } from 'node:events'
import { existsSync } from 'node:fs'
import test from 'ava'
import { cli, run as runProgram } from '../support/cli.js'
import { scratchPath } from '../support/scratch.js'
import { fileWith, NEWS, start } from './fixtures.js'

const TSV = NEWS.map(({ topic, text }) => `${topic}\t${text}\n`).join('')

const run = (args, stdin?) => cli(['topics', ...args], stdin)

async function learned(t, copies = 1) {
  const db = scratchPath()
  t.deepEqual(await run(['learn', db, '-'], TSV.repeat(copies)), { status: 0, stdout: '', stderr: '' })
  return db
}

test('classify answers line for line, as text or JSON', async (t) => {
  const db = await learned(t)
  const { stdout } = await run(['classify', db, fileWith('goal\r\n\n'), '-'], 'butter')
  t.regex(stdout, /^sport\t0\.\d{4}\nunclassified\t0\.0000\nfood\t0\.\d{4}\n$/)
  t.is(
    (await run(['classify', db, '--rule', 'paper', '--min-score', '0.6'], 'goal oboe')).stdout,
    'unclassified\t0.5000\n',
  )
  t.deepEqual(JSON.parse((await run(['classify', db, '--json', '--rule', 'paper'], 'goal butter')).stdout), {
    topic: 'unclassified',
    score: 0.5,
    scores: { food: 0.5, space: 0, sport: 0.5 },
    tied: ['food', 'sport'],
  })
})

test('classify answers each line as it arrives, and ends quietly when its reader leaves', async (t) => {
  const { child, ended } = start(t, 'classify', await learned(t))
  for (const [line, topic] of [
    ['goal\n', /^sport/],
    ['orbit\n', /^space/],
  ]) {
    child.stdin.write(line)
    t.regex(String(await once(child.stdout, 'data')), topic)
  }
  child.stdout.destroy()
  child.stdin.write('butter\n')
  t.deepEqual(await ended, { status: 0, stderr: '' })
})

test('classify names --text-column for a table, and with it adds to each record', async (t) => {
  const db = await learned(t, 5)
  const table = fileWith('id,text\n1,"goal match\noffside"\n', 'tickets.csv')
  const refused = await run(['classify', db, table])
  t.like(refused, { status: 1, stdout: '' })
  t.regex(refused.stderr, /tickets\.csv, line 1: .*--text-column/)
  t.is((await run(['classify', db, table, '--lines'])).stdout.match(/\n/g).length, 3)
  const { stdout } = await run(['classify', db, table, '--text-column', 'text', '--self-train'])
  t.regex(stdout, /^id,text,topic,score\n1,"goal match\noffside",sport,[\d.]+\n$/)
  t.regex((await run(['classify', db], 'offside')).stdout, /^sport\t/)
})

test('lookup, test and list report on a store', async (t) => {
  const db = await learned(t)
  t.is((await run(['lookup', db, 'Goals', 'a\tb'])).stdout, 'Goals\tsport\t1\na b\tunclassified\t0\n')
  t.like(JSON.parse((await run(['test', db, fileWith(TSV), '--json'])).stdout), {
    accuracy: 1,
    topics: { food: { precision: 1, recall: 1 } },
  })
  t.regex((await run(['test', db, '-'], TSV)).stdout, /^accuracy 1\.0000 .* 1\.0000 +1\.0000 +2 +food\n/s)
  t.regex((await run(['list', db])).stdout, /\n +2 +0 +space\n/)
})

test('learn takes ids, so a file learned twice counts once, and unlearn takes them back', async (t) => {
  const db = await learned(t)
  const file = fileWith('id,label,text\n7,music,violin solo\n8,music,oboe solo\n')
  for (const _ of [1, 2]) t.is((await run(['learn', db, file, '--id-column', 'id'])).status, 0)
  t.regex((await run(['list', db])).stdout, /\n +2 +0 +music\n/)
  t.like(await run(['unlearn', db, '7', '9']), { status: 0, stderr: 'learned-level: no document has the id "9"\n' })
  t.regex((await run(['classify', db], 'violin\noboe')).stdout, /^unclassified\t.*\nmusic\t/)
})

test('--top and --explain add to lines, tables and JSON', async (t) => {
  const db = await learned(t)
  const answer = async (input, ...flags) =>
    (await run(['classify', db, '--top', '2', '--explain', ...flags], input)).stdout
  t.regex(await answer('goals match butter'), /^sport\t([\d.]+)\tsport:\1,food:[\d.]+\tgoals:1\.0000,match:[\d.]+\n$/)
  t.regex(
    await answer('id,text\n1,goals\n', '--text-column', 'text'),
    /^id,text,topic,score,top,words\n1,goals,sport,[\d.]+,"sport:[^"]+",goals:1\.0000\n$/,
  )
  for (const line of [await answer('goals', '--json'), await answer('{"text":"goals"}', '--text-column', 'text')]) {
    t.like(JSON.parse(line), { top: [{ topic: 'sport' }], words: [{ word: 'goals', weight: 1 }] })
  }
  t.is((await run(['lookup', db, 'goals, butter'])).stdout, 'goals\tsport\t1\nbutter\tfood\t1\n')
})

test('a failed learn names the line, and leaves no store or the old one', async (t) => {
  const bad = fileWith(`music\tviolin\nmusic\tcello\nno tab here\n`)
  const fresh = scratchPath()
  const { status, stderr } = await run(['learn', fresh, bad])
  t.is(status, 1)
  t.regex(stderr, /^learned-level: .*labelled\.txt, line 3: .*\n$/)
  t.false(existsSync(fresh))
  const db = await learned(t)
  t.is((await run(['learn', db, fileWith('music\toboe\n'), bad])).status, 1)
  t.is((await run(['classify', db], 'oboe violin')).stdout, 'unclassified\t0.0000\n')
  t.regex((await run(['classify', fresh, '--self-train'])).stderr, /does not exist/)
})

test('--self-train learns, or says what it waits for, and forget drops what it learned', async (t) => {
  const [small, db] = [await learned(t), await learned(t, 5)]
  t.regex((await run(['classify', small, '--self-train'], 'goal')).stderr, /waits for 10 labelled documents/)
  t.regex((await run(['classify', db, '--self-train'], 'goal match offside')).stdout, /^sport\t/)
  t.regex((await run(['classify', db], 'offside')).stdout, /^sport\t/)
  await run(['forget', db])
  t.regex((await run(['classify', db], 'offside')).stdout, /^unclassified\t/)
})

test('the example runs', async (t) => {
  const { stdout, status } = await runProgram(process.execPath, ['examples/topics.js'])
  t.is(status, 0)
  t.deepEqual(stdout.match(/(?<=-> )[a-z ]+(?= \()/g), [
    'billing',
    'delivery',
    'a person',
    'bugs',
    'delivery',
    'billing',
  ])
})

test("stats shows the topics, and the size of the classifier's filters", async (t) => {
  const db = await learned(t)
  const { filterBytes, topics } = JSON.parse((await run(['list', db, '--json'])).stdout)
  t.like(JSON.parse((await cli(['stats', db, '--json'])).stdout), { filterBytes, topics })
  t.regex((await cli(['stats', db])).stdout, /^topic +documents\nfood +2\nspace +2\nsport +2$/m)
})
