import test from 'ava'
import { LearnedLevel } from 'learned-level'
import { Level } from 'level'
import { EntryStream, KeyStream, ValueStream } from 'level-read-stream'
import { scratchPath } from '../support/scratch.js'

/** The same program, for either database. */
async function streamed(Database) {
  const db = new Database(scratchPath(), { valueEncoding: 'json', writeBufferSize: 1 << 16 })
  const users = db.sublevel('users', { valueEncoding: 'json' })
  for (let first = 0; first < 5000; first += 500) {
    const ids = Array.from({ length: 500 }, (_, i) => first + i)
    await users.batch(ids.map((id) => ({ type: 'put', key: `user-${id}`, value: { id } })))
  }
  await users.del('user-17')
  const results = await Promise.all([
    new EntryStream(db).toArray(),
    new KeyStream(users, { gte: 'user-1', lt: 'user-2', reverse: true }).toArray(),
    new ValueStream(users, { gt: 'user-4', limit: 7, highWaterMark: 2 }).toArray(),
    new KeyStream(db).take(3).toArray(),
  ])
  await db.close()
  return results
}

test('level-read-stream gives the same streams as over level', async (t) => {
  const ours = await streamed(LearnedLevel)
  t.deepEqual(
    ours.map(({ length }) => length),
    [4999, 1110, 7, 3],
  )
  t.deepEqual(ours, await streamed(Level))
})
