// All the windows of a read at once. Neighbours share a seed, so this takes a seventh of the lookups.
import type { Selection, Snapshot } from '../../engine/index.js'
import { bytesForHits, type FoundHits, gatherHits, type Hits } from '../index/hits.js'
import type { KmerCodec } from '../index/kmer-codec.js'
import type { PackedReader } from './packed-reader.js'
import type { MatchSink, SeedMatcher } from './seed-matcher.js'

/** What the seeds of a read say of its windows. */
class WindowMatches implements MatchSink {
  /** Where `keepsMatches`, four numbers for each match: `from`, `to`, `position`, and 1 or -1 for its direction. */
  readonly matches: number[] = []
  /** The windows, in order, that may have more occurrences under heavy seeds. */
  readonly heavyWindows: number[] = []
  private heavyEnd = 0

  constructor(
    /** For each window, its occurrences under light seeds. */
    readonly counts: Float64Array,
    private readonly keepsMatches: boolean,
  ) {}

  match(from: number, to: number, position: number, backwards: boolean): void {
    const { counts, matches } = this
    for (let window = from; window < to; window++) counts[window]++
    if (!this.keepsMatches) return
    const step = backwards ? -1 : 1
    const last = matches.length - 4
    // A match mostly goes on from that of the seed before.
    const goesOn = last >= 0 && matches[last + 1] === from && matches[last + 3] === step
    if (goesOn && matches[last + 2] + step * (from - matches[last]) === position) matches[last + 1] = to
    else matches.push(from, to, position, step)
  }

  heavy(from: number, to: number): void {
    const { heavyWindows } = this
    for (let window = from > this.heavyEnd ? from : this.heavyEnd; window < to; window++) heavyWindows.push(window)
    if (to > this.heavyEnd) this.heavyEnd = to
  }
}

/** Looks up the windows of one read in a store that has packed sequence. */
export class PackedWindows {
  private readonly reader: PackedReader
  private readonly found: WindowMatches
  /** A lookup by the reader loads other bases into it, so keys are taken from it first. */
  private readonly matcher: SeedMatcher

  /** `counts` has a zero for each window. */
  constructor(
    private readonly snapshot: Snapshot,
    private readonly selection: Selection,
    codes: Uint8Array,
    counts: Float64Array,
    keepsMatches: boolean,
  ) {
    this.reader = snapshot.reader as PackedReader
    const matcher = (this.matcher = this.reader.matcher)
    this.found = new WindowMatches(counts, keepsMatches)
    matcher.loadCodes(codes)
    matcher.matchAll(selection.classId, this.found)
  }

  counts(codec: KmerCodec): Float64Array {
    const { counts, heavyWindows } = this.found
    const written = this.writtenWindows()
    const writtenKeys = this.matcher.keysOf(written)
    if (heavyWindows.length > 0) {
      let count = 0
      this.reader.heavyRows.findMany(this.matcher.keysOf(heavyWindows), this.selection, 0, (item, parts, again) => {
        if (!again) count = codec.countOfParts(parts)
        counts[heavyWindows[item]] += count
      })
    }
    if (written.length === 0) return counts
    for (const window of written) counts[window] = 0
    this.reader.findMany(
      writtenKeys,
      this.selection,
      0,
      (item, parts) => (counts[written[item]] = codec.countOfParts(parts)),
    )
    return counts
  }

  /** The first `maxHits` hits of each window. */
  hits(codec: KmerCodec, maxHits: number): Hits {
    const { counts, matches } = this.found
    const whole = this.wholeLookups(codec, maxHits)
    const hits = hitsWithRoom(counts, maxHits)
    for (let at = 0; at < matches.length; at += 4) {
      addHits(hits, counts, whole, matches[at] | 0, matches[at + 1] | 0, matches[at + 2], matches[at + 3] | 0)
    }
    whole?.forEach((found, window) => {
      hits.positions.set(found.positions, hits.starts[window])
      hits.strands.set(found.strands, hits.starts[window])
    })
    return hits
  }

  /** The hits of the windows that their seeds alone cannot answer for, each looked up and counted by itself. */
  private wholeLookups(codec: KmerCodec, maxHits: number): Map<number, FoundHits> | undefined {
    const windows = this.found.heavyWindows.concat(this.writtenWindows())
    if (windows.length === 0) return undefined
    const whole = new Map<number, FoundHits>()
    const flipped = windows.map((window) => this.matcher.strands.originOf(window) !== window)
    const { counts } = this.found
    for (const window of windows) {
      whole.set(window, { positions: [], strands: [] })
      counts[window] = 0
    }
    this.reader.findMany(this.matcher.keysOf(windows), this.selection, bytesForHits(maxHits), (item, parts) => {
      const found = { positions: [], strands: [] }
      gatherHits(parts, this.snapshot.classes, flipped[item], maxHits, found)
      whole.set(windows[item], found)
      counts[windows[item]] = codec.countOfParts(parts)
    })
    return whole
  }

  /** Those that have rows in keyspace 0. */
  private writtenWindows(): number[] {
    const { snapshot } = this
    if (snapshot.isEmpty) return []
    const { count, firstWindows, endWindows } = this.matcher.seeds
    const windows: number[] = []
    const written: number[] = []
    for (let seed = 0; seed < count; seed++) {
      for (let window = firstWindows[seed]; window < endWindows[seed]; window++) windows.push(window)
    }
    snapshot.findMany(this.matcher.keysOf(windows), snapshot.classes.all, 0, (item) => written.push(windows[item]))
    return written
  }
}

/** Leaves zeros in `counts`. */
function hitsWithRoom(counts: Float64Array, maxHits: number): Hits {
  const windows = counts.length | 0
  const starts = new Uint32Array(windows + 1)
  const cut: number[] = []
  let total = 0
  for (let window = 0; window < windows; window++) {
    const count = counts[window]
    if (count > maxHits) cut.push(window)
    starts[window + 1] = total += count > maxHits ? maxHits : count
    counts[window] = 0
  }
  const truncated = cut.length === 0 ? new Uint32Array(0) : new Uint32Array(cut)
  return { starts, positions: new Float64Array(total), strands: new Int8Array(total), truncated }
}

/** Adds a match to the hits of each of its windows that is not `whole`. `given` counts those that each has had. */
function addHits(
  hits: Hits,
  given: Float64Array,
  whole: Map<number, FoundHits> | undefined,
  from: number,
  to: number,
  position: number,
  step: number,
): void {
  const { starts, positions, strands } = hits
  for (let window = from, end = starts[from] | 0; window < to; window++, position += step) {
    const start = end
    end = starts[window + 1] | 0
    if (whole !== undefined && whole.has(window)) continue
    const earlier = given[window]++
    if (earlier > 0 || start === end) {
      insertHit(hits, window, earlier | 0, position, step)
    } else {
      positions[start] = position
      strands[start] = step
    }
  }
}

/** Keeps a window's hits in order, and drops the last where there is no room. They come all but in order. */
function insertHit(
  { starts, positions, strands }: Hits,
  window: number,
  given: number,
  position: number,
  strand: number,
): void {
  const end = starts[window + 1]
  let at = Math.min(end, starts[window] + given)
  for (; at > starts[window] && positions[at - 1] > position; at--) {
    if (at === end) continue
    positions[at] = positions[at - 1]
    strands[at] = strands[at - 1]
  }
  if (at === end) return
  positions[at] = position
  strands[at] = strand
}
