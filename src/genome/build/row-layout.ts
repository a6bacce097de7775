// The row layout: a row for every k-mer and class.
import type { KeyRange, Store } from '../../engine/index.js'
import { mapConcurrently } from '../../runtime/concurrency.js'
import { paddedWidth } from '../index/positions.js'
import type { Settings } from '../index/settings.js'
import { Strands } from '../sequence/strands.js'
import type { Ledger } from './ledger.js'
import type { Passes, Scattered } from './sort/passes.js'
import { SMALL_LOAD_RECORDS } from './sort/plan.js'
import { scatterTask } from './sort/scatter.js'
import type { Piece, Spill } from './sort/spill.js'
import { wordRangeOf } from './sort/word-range.js'

/** Sorts the k-mers that lie in `range`: into one run or, so that memory stays bounded, one for every `maxBlocks`. */
export async function sortKmers(
  { pool }: Store,
  passes: Passes,
  { k, canonical, nextPosition }: Settings,
  ledger: Ledger,
  pieces: AsyncIterator<Piece> | Iterator<Piece>,
  range: KeyRange | undefined,
): Promise<void> {
  const { maxBlocks, width } = passes.plan
  const { keyWords, keyBytes } = new Strands(k, canonical)
  const words = range && wordRangeOf(range)

  async function scatter(spill: Spill): Promise<Scattered> {
    const blocks = await mapConcurrently(take(pieces, maxBlocks), width + 1, async ({ chunk, position, release }) => {
      const input = { k, canonical, spill, chunk, position, range: words }
      const spilled = await pool.run(scatterTask, input, ledger.bases < SMALL_LOAD_RECORDS)
      release()
      return spilled
    })
    const positionBytes = paddedWidth(nextPosition + ledger.bases)
    return {
      blocks,
      keyspace: 0,
      format: { keyBytes, positionBytes, firstPosition: nextPosition, ...ledger.classRanges },
    }
  }

  while ((await passes.sort(keyWords, scatter)).blocks.length === maxBlocks);
}

/** The next `count` items. The rest can still be taken afterwards. */
async function* take<T>(items: AsyncIterator<T> | Iterator<T>, count: number): AsyncGenerator<T> {
  for (let next; count-- > 0 && !(next = await items.next()).done;) yield next.value
}
