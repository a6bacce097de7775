import { cut, type KeyRange } from '../../../engine/index.js'
import { FEATURE_BITS } from '../../../models/root.js'
import { inOrder } from '../../../runtime/concurrency.js'
import type { Pool } from '../../../runtime/pool.js'
import { paddedWidth } from '../../index/positions.js'
import type { Settings } from '../../index/settings.js'
import type { Shard } from '../../index/shard-label.js'
import { Strands } from '../../sequence/strands.js'
import type { Piece } from '../pieces.js'
import { SMALL_LOAD_RECORDS } from '../sort/plan.js'
import { keyOfWord } from '../sort/word-range.js'
import { learnCuts } from './cuts.js'
import { HashSample, sampleTask } from './sample.js'
import type { Spool } from './spool.js'

/** Between half of this and all of it falls in each shard, which puts its size within about 1.5%. */
const SAMPLES_PER_SHARD = 1 << 13
const MIN_SAMPLES = 1 << 16
const MAX_SAMPLES = 1 << 21

/** What a row takes besides its key and positions: filter bits, index and leaf header. */
const ROW_OVERHEAD = 2
/** Among several classes it also has a tag, and a second lane of the filter. */
const CLASS_OVERHEAD = 2.25
const ROWS_PER_LEAF = 100

/** The pass that a new shard makes over the whole input, to find its range. Every shard of a set finds the same cuts. */
export class Survey {
  private readonly rows: HashSample
  private readonly windows: HashSample

  constructor(
    private readonly settings: Settings,
    private readonly shard: Shard,
  ) {
    const wanted = 2 ** (32 - Math.clz32(shard.count * SAMPLES_PER_SHARD - 1))
    const capacity = Math.min(MAX_SAMPLES, Math.max(MIN_SAMPLES, wanted))
    this.rows = new HashSample(capacity)
    this.windows = new HashSample(capacity)
  }

  /** Samples the pieces, and keeps them in `spool`: a pipe can be read only once. */
  async take(pieces: AsyncIterable<ClassedPiece>, spool: Spool, pool: Pool, width: number): Promise<void> {
    const { rows, windows, settings } = this
    const { k, canonical } = settings
    let codes = 0
    const sampleOne = async (piece: ClassedPiece): Promise<void> => {
      const { chunk, firstClass, classStep } = piece
      const levels = { rowLevel: rows.level, windowLevel: settings.counts ? Infinity : windows.level }
      const input = { k, canonical, chunk, offset: codes, firstClass, classStep, ...levels }
      codes += chunk.codes.length
      spool.write(piece)
      const sample = await pool.run(sampleTask, input, codes < SMALL_LOAD_RECORDS)
      piece.release()
      rows.add(sample.rows)
      windows.add(sample.windows)
    }
    for await (const _ of inOrder(pieces, width + 1, sampleOne));
  }

  /** `bases` and `classes` are those of the whole input. */
  range(bases: number, classes: number): KeyRange {
    const { k, counts } = this.settings
    const strands = new Strands(k, false)
    const rows = this.rows.features()
    // The rows of a leaf share the bytes that tell it from the other leaves.
    const prefixBytes = (32 - Math.clz32((rows.length * this.rows.weight) / ROWS_PER_LEAF)) >> 3
    const rowBytes = Math.max(0, strands.keyBytes - prefixBytes) + ROW_OVERHEAD + CLASS_OVERHEAD * +(classes > 1)
    const cuts = learnCuts(
      { features: rows, bytes: this.rows.weight * (rowBytes + +counts) },
      { features: this.windows.features(), bytes: this.windows.weight * paddedWidth(bases) },
      this.shard.count,
    )
    const keys = cuts.map((feature) => keyOfWord(feature << (32 - FEATURE_BITS), strands))
    return cut({}, keys)[this.shard.index - 1]
  }
}

/** The fields are as in `SampleInput`. */
export interface ClassedPiece extends Piece {
  firstClass: number
  classStep: number
}
