// The row layout: a row for every k-mer and class.
import type { KeyRange, Store } from '../../engine/index.js'
import { paddedWidth } from '../index/positions.js'
import type { Settings } from '../index/settings.js'
import { Strands } from '../sequence/strands.js'
import type { Ledger } from './ledger.js'
import type { Pieces } from './pieces.js'
import type { Passes } from './sort/passes.js'
import { SMALL_LOAD_RECORDS } from './sort/plan.js'
import { scatterTask } from './sort/scatter.js'
import { wordRangeOf } from './sort/word-range.js'

/** Sorts the k-mers that lie in `range`. */
export function sortKmers(
  { pool }: Store,
  passes: Passes,
  { k, canonical, nextPosition }: Settings,
  ledger: Ledger,
  pieces: Pieces,
  range: KeyRange | undefined,
): Promise<void> {
  const { keyWords, keyBytes } = new Strands(k, canonical)
  const common = { k, canonical, range: range && wordRangeOf(range) }
  return passes.sortPieces(
    keyWords,
    pieces,
    ({ chunk, position }, spill) =>
      pool.run(scatterTask, { ...common, spill, chunk, position }, ledger.bases < SMALL_LOAD_RECORDS),
    () => ({
      keyBytes,
      positionBytes: paddedWidth(nextPosition + ledger.bases),
      firstPosition: nextPosition,
      ...ledger.classRanges,
    }),
  )
}
