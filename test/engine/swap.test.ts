import { cpSync, readdirSync, mkdirSync, readFileSync, realpathSync, renameSync, symlinkSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join, resolve } from 'node:path'
import test from 'ava'
import * as imported from 'learned-level'
import { cli, MAIN, run } from '../support/cli.js'
import { scratchPath } from '../support/scratch.js'
import { failsWith, levelWith } from './upkeep/fixtures.js'

const require = createRequire(import.meta.url)
const { Level } = imported
const ENTRY = { type: 'put', key: 'ada', value: '1815' }

const filesIn = (folder) => readdirSync(folder).map((name) => [name, readFileSync(join(folder, name))])

test("import and require give one class, under level's names too", (t) => {
  for (const library of [imported, require('learned-level')]) {
    for (const name of ['Level', 'ClassicLevel', 'LearnedLevel']) t.is(library[name], Level)
  }
})

test('a LevelDB folder is refused, and left as it was', async (t) => {
  const folder = await levelWith([ENTRY])
  const before = filesIn(folder)
  for (const options of [{}, { readOnly: true }, { createIfMissing: false }]) {
    t.like(await t.throwsAsync(new Level(folder, options).open()), { cause: { code: 'LEARNED_NOT_A_STORE' } })
  }
  await t.throwsAsync(Level.repair(folder), { code: 'LEARNED_NOT_A_STORE' })
  await Level.destroy(folder)
  t.deepEqual(filesIn(folder), before)
})

test('the commands in that refusal bring the data in, whatever the folder is called', async (t) => {
  const folder = scratchPath("ada's $data")
  renameSync(await levelWith([ENTRY]), folder)
  mkdirSync(`${folder}.leveldb`)
  const db = new Level(folder)
  const { cause } = await t.throwsAsync(db.open())
  const commands = cause.message.split('run: ')[1].replace('npx learned-level', '"$0" "$1"')
  t.like(await run('sh', ['-c', commands, process.execPath, MAIN]), { status: 0, stderr: '' })
  await db.open()
  t.is(await db.get('ada'), '1815')
  await db.close()
})

test('import refuses a folder that another copy of classic-level has open, and leaves it locked', async (t) => {
  const copy = scratchPath('classic-level')
  cpSync(realpathSync('node_modules/classic-level'), copy, { recursive: true })
  symlinkSync(resolve('node_modules'), join(copy, 'node_modules'))
  const level = new (require(copy).ClassicLevel)(await levelWith([ENTRY]))
  await level.open()
  const db = new Level(scratchPath())
  await t.throwsAsync(db.import(level.location), { code: 'LEVEL_LOCKED' })
  failsWith(t, await cli(['import', scratchPath(), level.location]), /is locked/)
  await level.close()
  t.is(await db.import(level.location), 1)
  await db.close()
})
