// CommonJS that is written for `level`. It is compiled against that, and against this package in its place.
import {
  type BatchOperation,
  type DatabaseOptions,
  type Iterator,
  type IteratorOptions,
  Level,
  type OpenOptions,
} from 'level'

type User = { name: string }

class Users extends Level<string, User> {
  override async del(key: string): Promise<void> {
    await super.del(key, { sync: true })
  }
}

export async function use(options: DatabaseOptions<string, User>, opening: OpenOptions): Promise<User[]> {
  const db: Level<string, User> = new Users('users', options)
  await db.open({ ...opening, cacheSize: 1 })
  const ada: User = await db.get('ada')
  const operations: BatchOperation<typeof db, string, User>[] = [{ type: 'put', key: 'bob', value: ada }]
  await db.batch(operations)
  const range: IteratorOptions<string, User> = { gte: 'a', highWaterMarkBytes: 1 }
  const iterator: Iterator<typeof db, string, User> = db.iterator(range)
  await iterator.close()
  // @ts-expect-error A key has the database's type.
  await db.get(7)
  return db.getMany(['ada'])
}
