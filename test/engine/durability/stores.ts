import { createHash } from 'node:crypto'
import { cpSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { LOCK_FOLDER } from '../../../src/engine/fs/file-names.js'
import { LearnedLevel } from '../../../src/index.js'
import { scratchPath } from '../../support/scratch.js'

export function puts(count, value, first = 0, step = 1) {
  return Array.from({ length: count }, (_, i) => {
    const key = `key-${String(first + i * step).padStart(6, '0')}`
    return { type: 'put', key, value: `${value} ${key}` }
  })
}

export const entriesOf = (operations) => operations.map(({ key, value }) => [key, value])

/** Of an open store, this is what a crash would leave. */
export function copyOf(folder, to = scratchPath()) {
  cpSync(folder, to, { recursive: true, filter: (path) => !path.includes(LOCK_FOLDER) })
  return to
}

/** Opens a store for `use`, and closes it afterwards. */
export async function using(folder, options, use) {
  const db = new LearnedLevel(folder, { threads: 0, ...options })
  await db.open()
  try {
    return await use(db)
  } finally {
    await db.close()
  }
}

export const allOf = (folder, options) => using(folder, options, (db) => db.iterator().all())

/** A store that has the first batch in a table, and the others only in its journal. */
export function crashedStore(flushed, ...unflushed) {
  const folder = scratchPath()
  return using(folder, {}, async (db) => {
    await db.batch(flushed)
    await db.flush()
    for (const batch of unflushed) await db.batch(batch)
    return copyOf(folder)
  })
}

export function filesOf(folder) {
  return readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((name) => statSync(join(folder, name)).isFile())
    .sort()
}

export function pathEnding(folder, ending, place = 0) {
  return join(
    folder,
    filesOf(folder)
      .filter((name) => name.endsWith(ending))
      .at(place),
  )
}

export function fingerprint(folder) {
  return filesOf(folder).map((name) => [
    name,
    createHash('md5')
      .update(readFileSync(join(folder, name)))
      .digest('hex'),
  ])
}

export function flipByte(path, offset, mask = 0xff) {
  const bytes = readFileSync(path)
  bytes[offset < 0 ? bytes.length + offset : offset] ^= mask
  writeFileSync(path, bytes)
}
