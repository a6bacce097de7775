// Finds the windows of some sequence whose k-mers are in none of some rival classes. It goes by their seeds, so the
// rivals need no sorting, and among relatives little is left that does.
import { APPEND, borrowSnapshot, type Snapshot, type SnapshotHandle, type Store } from '../../engine/index.js'
import { mapStage } from '../../runtime/concurrency.js'
import type { Job } from '../../runtime/job.js'
import { task } from '../../runtime/task.js'
import { type Extent, Extents, pagesIn, totalOf } from '../packed/extents.js'
import { PackedPage, PAGE_BASES } from '../packed/page.js'
import type { PageWindows } from '../packed/page-pass.js'
import { type MatchSink, SeedMatcher } from '../packed/seed-matcher.js'
import { HEAVY_KEYSPACE } from '../packed/seed-rows.js'

/** So many k-mers, the rivals' included, are compared before a worker could start. */
const SMALL_SIEVE_KMERS = 1 << 21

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
  const { width } = store.pool
  const { threads, bytesEach } = store.memory.lease(job, { threads: width, mostEach: store.memory.total / 2 / width })
  const siftPage = store.pool.bind(siftingTask, { handle: snapshot.handle, rivalIds, memory: bytesEach }, job)
  const small = totalOf([...extents, ...Extents.of(snapshot).only(rivalIds).indexed], 'kmers') < SMALL_SIEVE_KMERS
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

  constructor(snapshot: Snapshot, rivalIds: number[]) {
    this.matcher = new SeedMatcher(snapshot, Extents.of(snapshot).only(rivalIds))
    this.heavyRows = snapshot.keyspace(HEAVY_KEYSPACE)
    this.rivalTags = new Set(rivalIds.map((id) => APPEND + id))
  }

  leftOf(page: PackedPage): Int32Array {
    const { matcher, verdicts } = this
    const windows = page.windows(matcher.strands.k)
    verdicts.fill(ABSENT)
    matcher.loadPage(page, windows)
    matcher.matchAll(-1, this)
    this.settleDoubts()
    const left: number[] = []
    for (let i = 0; i < windows.length; i += 2) listAbsent(verdicts, windows[i], windows[i + 1], left)
    return Int32Array.from(left)
  }

  match(from: number, to: number): void {
    const { verdicts } = this
    for (let window = from; window < to; window++) verdicts[window] = PRESENT
  }

  heavy(from: number, to: number): void {
    const { doubtful } = this
    for (let window = Math.max(from, (doubtful.at(-1) ?? -1) + 1); window < to; window++) doubtful.push(window)
  }

  private settleDoubts(): void {
    const { verdicts, heavyRows, rivalTags } = this
    const windows = this.doubtful.filter((window) => verdicts[window] === ABSENT)
    this.doubtful = []
    heavyRows.findMany(this.matcher.keysOf(windows), heavyRows.classes.all, 0, (item, { tags, values }) => {
      for (let part = 0; part < values.count; part++) if (rivalTags.has(tags[part])) verdicts[windows[item]] = PRESENT
    })
  }
}

/** Adds the start and the end of each run of absent windows. */
function listAbsent(verdicts: Uint8Array, from: number, to: number, runs: number[]): void {
  for (let start = from, end = 0; start < to; start = end) {
    for (end = start + 1; end < to && verdicts[end] === verdicts[start];) end++
    if (verdicts[start] === ABSENT) runs.push(start, end)
  }
}
