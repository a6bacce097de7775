// Finds the windows of some sequence whose k-mers are in none of some rival classes. It goes by their seeds, so the
// rivals need no sorting, and among relatives little is left that does.
import { APPEND, borrowSnapshot, type Snapshot, type SnapshotHandle, type Store } from '../../engine/index.js'
import { mapStage } from '../../runtime/concurrency.js'
import type { Job } from '../../runtime/job.js'
import { ignore } from '../../runtime/serial.js'
import { task } from '../../runtime/task.js'
import { type Extent, Extents, pagesIn, totalOf } from '../packed/extents.js'
import { PackedPage, PAGE_BASES } from '../packed/page.js'
import type { PageWindows } from '../packed/page-pass.js'
import { type MatchSink, SeedMatcher } from '../packed/seed-matcher.js'
import { HEAVY_KEYSPACE } from '../packed/seed-rows.js'

/** Each thread reads most of the seeds into a cache of its own, which less work does not repay. */
const KMERS_PER_THREAD = 1 << 24
/** A store of so few is sifted before a worker could start. */
const SMALL_SIEVE_KMERS = 1 << 21

/** Close relatives agree for hundreds of bases at a stretch, and others for dozens. */
const PROBE_SPACINGS = [2048, 256, 40]

const ABSENT = 0
const PRESENT = 1

interface Setup {
  handle: SnapshotHandle
  rivalIds: number[]
  memory: number
}

export async function sift(
  store: Store,
  snapshot: Snapshot,
  extents: readonly Extent[],
  rivalIds: number[],
  job: Job,
): Promise<PageWindows> {
  const width = Math.min(store.pool.width, 1 + Math.floor(totalOf(extents, 'kmers') / KMERS_PER_THREAD))
  const { threads, bytesEach } = store.memory.lease(job, { threads: width, mostEach: store.memory.total / 2 / width })
  const siftPage = store.pool.bind(siftingTask, { handle: snapshot.handle, rivalIds, memory: bytesEach }, job)
  const small = totalOf(Extents.of(snapshot).indexed, 'kmers') < SMALL_SIEVE_KMERS
  const pages = extents.flatMap((extent) => Array.from({ length: pagesIn(extent) }, (_, page) => ({ extent, page })))
  return await mapStage(job, 'comparing', pages, threads, ({ extent, page }) =>
    siftPage(extent.attachment.readPage(extent.firstPage + page), small),
  )
}

async function startSifting({ handle, rivalIds, memory }: Setup): Promise<(stored: Uint8Array) => Int32Array> {
  const sieve = new Sieve(await borrowSnapshot(handle, memory), rivalIds)
  return (stored) => sieve.leftOf(new PackedPage(stored))
}

const siftingTask = task(import.meta.url, startSifting)

class Sieve implements MatchSink {
  private readonly matcher: SeedMatcher
  private readonly heavyRows: Snapshot
  private readonly rivalTags: Set<number>
  /** For each window of the page in hand, whether a rival has its k-mer. */
  private readonly verdicts = new Uint8Array(PAGE_BASES)
  /** The windows, in order, that may be in a rival under a heavy seed. */
  private doubtful: number[] = []
  /** A probe only saves work, so its heavy seeds are passed over. */
  private readonly probeSink: MatchSink = { match: (from, to) => this.match(from, to), heavy: ignore }

  constructor(snapshot: Snapshot, rivalIds: number[]) {
    this.matcher = new SeedMatcher(snapshot, Extents.of(snapshot).only(rivalIds))
    this.heavyRows = snapshot.keyspace(HEAVY_KEYSPACE)
    this.rivalTags = new Set(rivalIds.map((id) => APPEND + id))
  }

  /** The start and the end of each run of the page's windows that no rival has. */
  leftOf(page: PackedPage): Int32Array {
    const { matcher } = this
    const { seeds, strands } = matcher
    page.loadInto(strands)
    this.verdicts.fill(ABSENT)
    let runs = page.windows(strands.k)
    for (const spacing of PROBE_SPACINGS) runs = this.probe(runs, spacing)
    seeds.clear()
    for (let i = 0; i < runs.length; i += 2) seeds.scan(runs[i], runs[i + 1])
    matcher.matchAll(-1, this)
    this.settleDoubts()
    return this.absentIn(runs)
  }

  match(from: number, to: number): void {
    this.verdicts.fill(PRESENT, from, to)
  }

  heavy(from: number, to: number): void {
    const { doubtful } = this
    for (let window = Math.max(from, (doubtful.at(-1) ?? -1) + 1); window < to; window++) doubtful.push(window)
  }

  /** Looks up one seed for so many windows, and follows its matches through them all. Returns what is left. */
  private probe(runs: Int32Array, spacing: number): Int32Array {
    const { seeds } = this.matcher
    seeds.clear()
    for (let i = 0; i < runs.length; i += 2) {
      for (let from = runs[i]; from + spacing <= runs[i + 1]; from += spacing) seeds.scanMiddle(from, from + spacing)
    }
    this.matcher.matchAll(-1, this.probeSink)
    return this.absentIn(runs)
  }

  private settleDoubts(): void {
    const { verdicts, heavyRows, rivalTags } = this
    const windows = this.doubtful.filter((window) => verdicts[window] === ABSENT)
    this.doubtful = []
    heavyRows.findMany(this.matcher.keysOf(windows), heavyRows.classes.all, 0, (item, { tags, values }) => {
      for (let part = 0; part < values.count; part++) if (rivalTags.has(tags[part])) verdicts[windows[item]] = PRESENT
    })
  }

  private absentIn(runs: Int32Array): Int32Array {
    const { verdicts } = this
    const absent: number[] = []
    for (let i = 0; i < runs.length; i += 2) {
      for (let start = runs[i], end = 0; start < runs[i + 1]; start = end) {
        end = runEnd(verdicts, start, runs[i + 1])
        if (verdicts[start] === ABSENT) absent.push(start, end)
      }
    }
    return Int32Array.from(absent)
  }
}

function runEnd(verdicts: Uint8Array, start: number, limit: number): number {
  let end = start + 1
  while (end < limit && verdicts[end] === verdicts[start]) end++
  return end
}
