import { existsSync } from 'node:fs'
import test from 'ava'
import { Topics } from '../../src/index.js'
import { cli } from '../support/cli.js'
import { filledStore, skewedKeys } from '../support/filled.js'
import { scratchPath } from '../support/scratch.js'
import { NEWS } from '../topics/fixtures.js'

const retrain = (...args) => cli(['retrain', ...args])

test('retrain reports as text or JSON, and fails in one line', async (t) => {
  const db = await filledStore(skewedKeys(30_000))
  t.like(await retrain(db.location), { status: 1, stdout: '' })
  await db.close()

  const { stdout, stderr } = await retrain(db.location, '--backend', 'wasm')
  t.regex(
    stdout,
    /^backend\twasm\ndevice\tCPU \(WebAssembly\)\nbefore\t\d+\.\d{4}\nafter\t\d+\.\d{4}\nadopted\ttrue\nsummary\tNew models are in use for 1 of 1 table\. .*% less.*\n$/,
  )
  t.is(stderr, '')
  const forced = JSON.parse((await retrain(db.location, '--json', '--model', 'rmi', '--force')).stdout)
  t.true(forced.adopted && forced.model === 'rmi' && forced.after > forced.before)
  t.regex(forced.summary, /^New models were forced on 1 of 1 table/)
  t.regex((await retrain(db.location, '--backend', 'cuda')).stderr, /^learned-level: .*npm install @tensorflow\/.*\n$/)
})

test('retrain makes no store', async (t) => {
  const location = scratchPath()
  t.like(await retrain(location), { status: 1, stdout: '' })
  t.false(existsSync(location))
})

test('retrain reports on a store of topics in the same form', async (t) => {
  const topics = new Topics(scratchPath())
  await topics.learn([...NEWS, ...NEWS.map(({ topic, text }) => ({ topic, text: `${text} again today` }))])
  await topics.close()
  const { stdout, stderr } = await retrain(topics.location, '--json', '--force')
  t.deepEqual(Object.keys(JSON.parse(stdout)).sort(), ['adopted', 'after', 'backend', 'before', 'device'])
  t.is(stderr, 'learned-level: --force does not apply to a store of topics\n')
})
