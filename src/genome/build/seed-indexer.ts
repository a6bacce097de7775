// The sequence layout: rows for the seeds of packed pages, and then for the k-mers under those seeds that are heavy.
import { untilAborted } from '../../runtime/abortable.js'
import { mapConcurrently } from '../../runtime/concurrency.js'
import { type Job, throwIfStopped } from '../../runtime/job.js'
import type { Pool } from '../../runtime/pool.js'
import { paddedWidth } from '../index/positions.js'
import { classRangesOf, type RowFormat } from '../index/row-builder.js'
import type { Settings } from '../index/settings.js'
import type { WrittenPage } from '../packed/bases-writer.js'
import { PAGE_OVERLAP } from '../packed/page.js'
import { HEAVY_KEYSPACE, PLACE_SHIFT, SEED_KEYSPACE } from '../packed/seed-rows.js'
import { seedLength } from '../sequence/minimizers.js'
import { Strands } from '../sequence/strands.js'
import { pageScatterTask } from './sort/page-scatter.js'
import type { Passes, Scattered } from './sort/passes.js'
import { MAX_BLOCK_SPAN } from './sort/placed-kmers.js'
import type { Spill, SpilledBlock } from './sort/spill.js'

/** Indexes pages a segment at a time: whole extents, as many as memory has a bit for each base of. */
export class SeedIndexer {
  private readonly strands: Strands
  private readonly mers: Strands
  private readonly maxSegmentBases: number

  constructor(
    private readonly pool: Pool,
    private readonly passes: Passes,
    { k, canonical }: Settings,
    private readonly job: Job,
  ) {
    const { plan, lease } = passes
    this.strands = new Strands(k, canonical)
    this.mers = new Strands(seedLength(k), true)
    // The bits take a quarter of the lease.
    this.maxSegmentBases = Math.min(plan.maxBlocks * plan.blockBases, 2 * lease.threads * lease.bytesEach)
  }

  /** The pages come in the order of their coordinates. */
  async index(source: AsyncIterable<WrittenPage> | Iterable<WrittenPage>): Promise<void> {
    const pages = untilAborted(source, this.job.signal)
    try {
      for (let next = await pages.next(); !next.done;) {
        const segment: WrittenPage[] = []
        const isFull = (page: WrittenPage): boolean =>
          page.isFirst && page.start - segment[0].start >= this.maxSegmentBases
        async function* untilFull(): AsyncGenerator<WrittenPage> {
          for (; !next.done && (segment.length === 0 || !isFull(next.value)); next = await pages.next()) {
            segment.push(next.value)
            yield next.value
          }
        }
        const { heavyBits } = await this.passes.sort(this.mers.keyWords, (spill) =>
          this.scatterSeeds(untilFull(), segment, spill),
        )
        const heavyPages = segment.filter((page) => hasHeavySeed(page, segment[0].start, heavyBits))
        if (heavyPages.length > 0)
          await this.passes.sort(this.strands.keyWords, (spill) =>
            this.scatterHeavy(heavyPages, segment, spill, heavyBits),
          )
      }
    } finally {
      await pages.return(undefined)
    }
  }

  /** `segment` fills as `pages` are taken. */
  private async scatterSeeds(
    pages: AsyncIterable<WrittenPage>,
    segment: WrittenPage[],
    spill: Spill,
  ): Promise<Scattered & { heavyBits: Int32Array }> {
    const blocks = await this.scatter(pages, segment, spill)
    const bases = endOf(segment) - segment[0].start
    const heavyBits = new Int32Array(new SharedArrayBuffer(4 * Math.ceil((bases + PAGE_OVERLAP) / 32 + 1)))
    return { blocks, format: formatOf(segment, this.mers, PLACE_SHIFT), keyspace: SEED_KEYSPACE, heavyBits }
  }

  private async scatterHeavy(
    pages: WrittenPage[],
    segment: WrittenPage[],
    spill: Spill,
    heavyBits: Int32Array,
  ): Promise<Scattered> {
    const blocks = await this.scatter(pages, segment, spill, heavyBits)
    return { blocks, format: formatOf(segment, this.strands, 0), keyspace: HEAVY_KEYSPACE }
  }

  private scatter(
    pages: AsyncIterable<WrittenPage> | WrittenPage[],
    segment: WrittenPage[],
    spill: Spill,
    heavyBits?: Int32Array,
  ): Promise<SpilledBlock[]> {
    const { k, canonical } = this.strands
    const { blockBases, width } = this.passes.plan
    let bases = 0
    // Each thread has its next block waiting, since this one is busy reading.
    return mapConcurrently(inBlocks(pages, blockBases), 2 * width, (block) => {
      throwIfStopped(this.job.stop)
      const listed = block.map(({ read, start, isFirst }) => ({
        stored: read(),
        start: start - segment[0].start,
        isFirst,
      }))
      for (const { length } of block) bases += length
      // Less than a block is scanned before a worker could start.
      const isSmall = bases < blockBases / 2
      return this.pool.run(pageScatterTask, { k, canonical, spill, pages: listed, heavyBits }, isSmall)
    })
  }
}

async function* inBlocks(
  pages: AsyncIterable<WrittenPage> | WrittenPage[],
  blockBases: number,
): AsyncGenerator<WrittenPage[]> {
  let block: WrittenPage[] = []
  let bases = 0
  for await (const page of pages) {
    if (block.length > 0 && (bases + page.length > blockBases || page.start - block[0].start > MAX_BLOCK_SPAN)) {
      yield block
      block = []
      bases = 0
    }
    block.push(page)
    bases += page.length
  }
  if (block.length > 0) yield block
}

function endOf(segment: WrittenPage[]): number {
  const { start, length } = segment.at(-1)!
  return start + length
}

function formatOf(segment: WrittenPage[], { keyBytes }: Strands, shift: number): RowFormat {
  const [{ start }] = segment
  return {
    keyBytes,
    positionBytes: paddedWidth(endOf(segment) + shift),
    firstPosition: start + shift,
    ...classRangesOf(segment, start),
  }
}

/** Its last windows may have their seeds in the overlap. */
function hasHeavySeed({ start, length }: WrittenPage, first: number, heavyBits: Int32Array): boolean {
  const end = Math.ceil((start + length + PAGE_OVERLAP - first) / 32)
  for (let word = Math.floor((start - first) / 32); word < end; word++) if (heavyBits[word] !== 0) return true
  return false
}
