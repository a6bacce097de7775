// Prints the rows of docs/scaling.md's table of sizes. Each argument is a number of copies of chrX.
import { availableParallelism } from 'node:os'
import { remove, scratch } from './cache.js'
import { indexLarge } from './commands/large-index.js'
import { LargeGenome } from './data/large.js'

const gigabytes = (bytes: number): string => `${(bytes / 1e9).toFixed(2)} GB`

for (const copies of process.argv.slice(2).map(Number)) {
  const genome = await LargeGenome.of(copies)
  const db = scratch('store')
  const { seconds, peakBytes, bytes, peakDiskBytes } = await indexLarge(genome, db, availableParallelism())
  remove(db)
  const cells = [`${Math.round(genome.bases / 1e6)} Mb`, `${seconds.toFixed(1)} s`]
  console.log(`| ${[...cells, ...[peakBytes, bytes, peakDiskBytes].map(gigabytes)].join(' | ')} |`)
}
