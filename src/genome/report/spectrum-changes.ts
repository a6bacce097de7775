// The tasks behind `packed-spectrum.ts`. Each goes through a range of one keyspace, and says how it changes the spectrum.
import { ByteBuffer } from '../../codec/bytes.js'
import {
  APPEND,
  borrowSnapshot,
  type KeyRange,
  type Reader,
  type Rows,
  type RowStream,
  type Snapshot,
  type SnapshotHandle,
} from '../../engine/index.js'
import { task } from '../../runtime/task.js'
import { KmerCodec } from '../index/kmer-codec.js'
import { settingsOf } from '../index/settings.js'
import { type Spectrum, SpectrumCounter } from '../index/spectrum-counter.js'
import { Extents } from '../packed/extents.js'
import { PagePlaces } from '../packed/page-places.js'
import { HEAVY_KEYSPACE, PlaceReader, SEED_KEYSPACE } from '../packed/seed-rows.js'
import { ClassWeights, Tally } from './class-weights.js'
import type { Criteria } from './criteria.js'
import { SeedCursor, splitSeedRuns } from './seed-cursors.js'
import { SeedKmers } from './seed-kmers.js'

export interface KeyspacePiece {
  keyspace: number
  range: KeyRange
}

interface Setup {
  handle: SnapshotHandle
  criteria: Criteria
  memory: number
}

async function startChanges({ handle, criteria, memory }: Setup): Promise<(piece: KeyspacePiece) => Spectrum> {
  const snapshot = await borrowSnapshot(handle, memory)
  const weights = new ClassWeights(criteria, new KmerCodec(settingsOf(snapshot.schema)))
  const [largest, others] = await splitSeedRuns(snapshot, handle)
  return ({ keyspace, range }) => {
    const changes = new Changes(snapshot, weights)
    if (keyspace === SEED_KEYSPACE) {
      changes.addSeeds(new SeedCursor(largest, range), new SeedCursor(others, range))
    } else {
      const scan = snapshot.keyspace(keyspace).scan({ range, values: 'abridged' })
      while (scan.next()) {
        if (keyspace === HEAVY_KEYSPACE) changes.addHeavyKmers(scan)
        else changes.addWrittenKmers(scan)
      }
      scan.close()
    }
    return changes.counter.rows()
  }
}

export const changesTask = task(import.meta.url, startChanges)

/** It has no rows, so its reader gives only what is derived from sequence. */
const UNUSED_KEYSPACE = HEAVY_KEYSPACE + 1
/** Their bases stay in the first cache from being fetched to being read. */
const BATCH_PLACES = 128

class Changes {
  readonly counter = new SpectrumCounter()
  private readonly extents: Extents
  private readonly heavyRows: Snapshot
  private readonly derived: Reader
  private readonly kmers: SeedKmers
  private readonly reader = new PlaceReader()
  private readonly tally = new Tally()
  private readonly key = new ByteBuffer()
  private readonly places: PagePlaces
  /** For each seed that is listed: where its places end, and whether it has a mark too. */
  private readonly ends: number[] = []
  private readonly areHeavy: boolean[] = []
  private listed = 0

  constructor(
    private readonly snapshot: Snapshot,
    private readonly weights: ClassWeights,
  ) {
    this.extents = Extents.of(snapshot)
    this.heavyRows = snapshot.keyspace(HEAVY_KEYSPACE)
    this.derived = snapshot.keyspace(UNUSED_KEYSPACE).reader
    this.kmers = new SeedKmers(settingsOf(snapshot.schema))
    this.places = new PagePlaces(snapshot, this.kmers.seeds.farthest)
  }

  /** The k-mers of a seed that has one place are unique, as was supposed. */
  addSeeds(one: SeedCursor, other: SeedCursor): void {
    while (!one.isDone || !other.isDone) {
      const order = one.compare(other)
      const first = order > 0 ? other : one
      if (order === 0 || !first.hasOnePlace) this.listSeed(first, order === 0 ? other : undefined)
      first.advance()
      if (order === 0) other.advance()
    }
    this.addListed()
  }

  /** Each is taken to have no other occurrences. Its seed says if it has. */
  addHeavyKmers({ rows, from, to, omitted }: RowStream): void {
    const { weights, tally, counter } = this
    for (let row = from, end = 0; row < to; row = end) {
      end = rows.keyEnd(row, to)
      weights.weigh(rows, row, end, end === to ? omitted : undefined, tally)
      counter.add(1, -tally.alone)
      counter.add(weights.countOf(tally.count, tally.marks), 1)
    }
  }

  /** Each leaves the count that the sequence gives it, for the one that users see. */
  addWrittenKmers({ rows, from, to }: RowStream): void {
    const { weights, tally, counter } = this
    for (let row = from; row < to; row = rows.keyEnd(row, to)) {
      this.takeKey(rows, row)
      if (this.lookUp(this.derived)) counter.add(weights.countOf(tally.count, tally.marks), -1)
      if (this.lookUp(this.snapshot.reader)) counter.add(weights.countOf(tally.count, tally.marks), 1)
    }
  }

  private listSeed(seed: SeedCursor, twin: SeedCursor | undefined): void {
    const { places } = this
    const first = places.count
    let isHeavy = this.listPlaces(seed)
    if (twin !== undefined && this.listPlaces(twin)) isHeavy = true
    if (places.count - first < (isHeavy ? 1 : 2)) return void (places.count = first)
    this.ends[this.listed] = places.count
    this.areHeavy[this.listed++] = isHeavy
    if (places.count >= BATCH_PLACES) this.addListed()
  }

  /** Lists the light places that matter. Returns whether a mark does. */
  private listPlaces({ rows, start, end }: SeedCursor): boolean {
    const { reader } = this
    let isHeavy = false
    for (reader.at = start; reader.at < end;) {
      const position = reader.nextPlace(rows.values.data.bytes)
      const extent = this.extents.at(position)
      if (extent === undefined || this.weights.ignores(APPEND + extent.classId)) continue
      if (reader.isMark) isHeavy = true
      else this.places.add(position, extent)
    }
    return isHeavy
  }

  private addListed(): void {
    const { ends, areHeavy } = this
    this.places.fetch()
    for (let seed = 0, first = 0; seed < this.listed; first = ends[seed++])
      this.addSeed(first, ends[seed], areHeavy[seed])
    this.places.count = this.listed = 0
  }

  private addSeed(first: number, end: number, isHeavy: boolean): void {
    const { weights, kmers, counter } = this
    const { pages, offsets, tags } = this.places
    kmers.begin(end - first)
    for (let place = first; place < end; place++)
      kmers.addPlace(pages[place], offsets[place], weights.markOf(tags[place]), weights.coversAlone(tags[place]))
    counter.add(1, -kmers.count())
    const { size, counts, marks } = kmers.tally
    for (let kmer = 0; kmer < size; kmer++) {
      if (!isHeavy || !this.joinHeavy(kmer)) counter.add(weights.countOf(counts[kmer], marks[kmer]), 1)
    }
  }

  /** A seed may be light in one class or load, and heavy in another. Returns whether the k-mer has heavy rows. */
  private joinHeavy(kmer: number): boolean {
    const { kmers, weights, tally, counter, key } = this
    const { counts, marks } = kmers.tally
    key.length = 0
    kmers.writeKey(kmer, key)
    if (!this.lookUp(this.heavyRows)) return false
    counter.add(weights.countOf(tally.count, tally.marks), -1)
    counter.add(weights.countOf(tally.count + counts[kmer], tally.marks | marks[kmer]), 1)
    return true
  }

  private takeKey({ keys }: Rows, row: number): void {
    this.key.length = 0
    this.key.append(keys.data, keys.starts[row], keys.starts[row + 1])
  }

  /** Weighs the parts of `key`, and returns whether it has any. */
  private lookUp(reader: Reader): boolean {
    const parts = reader.find(this.key, this.snapshot.classes.all, 0)
    if (parts !== undefined) this.weights.weigh(parts, 0, parts.values.count, parts.omitted, this.tally)
    return parts !== undefined
  }
}
