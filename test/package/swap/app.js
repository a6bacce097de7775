// Prints what two packages answer, of which one depends on `level` and one on `classic-level`. Usage: node app.js <folder>
import { join } from 'node:path'
import { LevelDatastore } from 'datastore-level'
import { Key } from 'interface-datastore'
import { SearchIndex } from 'search-index'

const folder = process.argv[2]

const datastore = new LevelDatastore(join(folder, 'datastore'))
await datastore.open()
const batch = datastore.batch()
for (let i = 0; i < 20_000; i++) batch.put(new Key(`/shelf-${i % 100}/${i}`), Uint8Array.of(i, i >> 8))
await batch.commit()
await datastore.delete(new Key('/shelf-17/117'))
await datastore.close()
await datastore.open()
for await (const { key, value } of datastore.query({ prefix: '/shelf-17' })) console.log(key.toString(), ...value)
console.log(await datastore.has(new Key('/shelf-17/117')), ...(await datastore.get(new Key('/shelf-3/303'))))
await datastore.close()

const index = new SearchIndex({ name: join(folder, 'index') })
const colours = ['red', 'green', 'blue']
await index.PUT(Array.from({ length: 300 }, (_, i) => ({ _id: `${i}`, text: `${colours[i % 3]} box size${i % 7}` })))
await index.DELETE('3')
console.log(JSON.stringify(await index.SEARCH(['red', 'size3'])), await index.DOCUMENT_COUNT())
await index.INDEX.STORE.close()
