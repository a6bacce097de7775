import { execFile } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import test from 'ava'

const suite = fileURLToPath(new URL('abstract-level-suite.js', import.meta.url))

for (const [name, options] of Object.entries({
  'default settings': {},
  'a flush for every write': { writeBufferSize: 1 },
})) {
  test(`abstract-level's suite passes with ${name}`, async (t) => {
    const run = promisify(execFile)(process.execPath, [suite, JSON.stringify(options)], { maxBuffer: 1 << 26 })
    const { stdout, code = 0 } = await run.catch((error) => error)
    t.deepEqual(stdout.match(/^not ok.*/gm), null)
    t.is(code, 0)
    t.true(Number(/^# pass\s+(\d+)/m.exec(stdout)[1]) > 5000)
  })
}
