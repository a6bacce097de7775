import { existsSync, mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'

const root = mkdtempSync(join(tmpdir(), 'learned-level-test-'))
process.on('exit', () => rmSync(root, { recursive: true, force: true }))
let paths = 0

/** A path that does not exist yet, in a folder that is removed when the tests end. */
export function scratchPath(name = 'store') {
  return join(root, `${++paths}-${name}`)
}

/** A path in the folder of corpora and specimens, or undefined where that folder is absent. */
export function sharedData(...parts) {
  const path = resolve(process.env.LEARNED_LEVEL_DATA ?? '../shared', ...parts)
  return existsSync(path) ? path : undefined
}
