import { existsSync } from 'node:fs'
import { destroyStore, storeKind, Topics, type TopicsOptions } from '../../src/index.js'

/** `read` takes no lock, `write` needs the store to exist, and `create` makes it if need be. */
export type Access = 'read' | 'write' | 'create'

interface AccessOptions {
  readOnly: boolean
  createIfMissing: boolean
}

interface Database {
  open(): Promise<void>
  close(): Promise<void>
}

/** Opens a store for a command, and closes it afterwards. One that it makes, and leaves empty by failing, is removed. */
export async function withStore<Db extends Database, Result>(
  location: string,
  access: Access,
  construct: (options: AccessOptions) => Db,
  use: (db: Db) => Result | Promise<Result>,
): Promise<Result> {
  const hadFolder = existsSync(location)
  const isNew = access === 'create' && !storeKind(location)
  const db = construct({ readOnly: access === 'read', createIfMissing: access === 'create' })
  await db.open()
  let result: Result
  try {
    result = await use(db)
  } catch (error) {
    // The first failure is the cause, and the one to report.
    await db.close().catch(() => {})
    if (isNew) await destroyStore(location, { onlyIfUnused: true, keepFolder: hadFolder }).catch(() => {})
    throw error
  }
  await db.close()
  return result
}

export function holdsTopics(location: string): boolean {
  return storeKind(location) === 'topics'
}

export function withTopics<Result>(
  location: string,
  access: Access,
  options: TopicsOptions,
  use: (topics: Topics) => Result | Promise<Result>,
): Promise<Result> {
  return withStore(location, access, (opening) => new Topics(location, { ...options, ...opening }), use)
}
