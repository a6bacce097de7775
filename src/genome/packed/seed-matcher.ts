import { ByteBuffer } from '../../codec/bytes.js'
import { Column } from '../../codec/column.js'
import { type Parts, type Snapshot, WHOLE } from '../../engine/index.js'
import { settingsOf } from '../index/settings.js'
import { nextBreak } from '../sequence/bases.js'
import { Minimizers } from '../sequence/minimizers.js'
import { Strands } from '../sequence/strands.js'
import { type Extent, Extents } from './extents.js'
import { PackedPage, PAGE_BASES } from './page.js'
import { PlaceReader, SEED_KEYSPACE } from './seed-rows.js'

/** Places are held, to be compared in the read's order, which keeps pages warm. Beyond so many they are fetched again. */
const MIN_HELD_PLACES = 1 << 16
const HELD_PLACES_PER_SEED = 4
const NOT_HELD = -1

const FORWARD = 0
const REVERSED = 1
const MARK = 2

/** Is told where the windows of a read occur. A window is named by its offset. */
export interface MatchSink {
  /**
   * The windows from `from` up to `to` occur in a class. The first lies at `position`. Each next lies one further on
   * or, if they read backwards there, one further back.
   */
  match(from: number, to: number, position: number, backwards: boolean, classId: number): void
  /** These windows may have rows in the heavy keyspace too. It may be said more than once. */
  heavy(from: number, to: number): void
}

/** Finds the windows of a read in packed sequence: looks up their seeds, and compares the bases around each place. */
export class SeedMatcher {
  readonly strands: Strands
  readonly seeds: Minimizers
  /** The bases in a key, with its padding. */
  readonly keyBases: number
  private readonly seedRows: Snapshot
  private readonly extents: Extents
  private readonly keys = new Column()
  private readonly reader = new PlaceReader()
  /** For each seed: whether its key is its reverse complement, and where its places are in the lists below. */
  private flipped = new Uint8Array(0)
  private firstPlaces = new Int32Array(0)
  private endPlaces = new Int32Array(0)
  private positions = new Float64Array(0)
  private kinds = new Uint8Array(0)
  private places = 0

  constructor(private readonly snapshot: Snapshot) {
    const { k, canonical } = settingsOf(snapshot.schema)
    this.strands = new Strands(k, canonical)
    this.seeds = new Minimizers(this.strands)
    this.keyBases = 4 * this.strands.keyBytes
    this.seedRows = snapshot.keyspace(SEED_KEYSPACE)
    this.extents = Extents.of(snapshot)
  }

  /** Takes one k-mer, as its key. It is window 0. */
  loadKey(key: DataView): void {
    this.strands.loadPacked(key, 0, this.strands.k)
    this.seeds.clear()
    this.seeds.scan(0, 1)
  }

  /** Takes the keys from `from` up to `to`. Each is the window `keyBases` after the one before it. */
  loadKeys({ data, starts }: Column, from: number, to: number): void {
    const { keyBases, seeds } = this
    this.strands.loadPacked(data.view, starts[from], (to - from) * keyBases)
    seeds.clear()
    for (let window = 0; window < (to - from) * keyBases; window += keyBases) seeds.scan(window, window + 1)
  }

  /** Takes one code a base. */
  loadCodes(codes: Uint8Array): void {
    const { strands, seeds } = this
    const view = new DataView(codes.buffer, codes.byteOffset)
    strands.pack(view, 0, codes.length)
    seeds.clear()
    for (let start = 0, end = 0; start < codes.length; start = end + 1) {
      end = nextBreak(view, start, codes.length)
      seeds.scan(start, end - strands.k + 1)
    }
  }

  /** Tells `sink` of every occurrence in one class, or in all for -1, but for those under heavy seeds. */
  matchAll(classId: number, sink: MatchSink): void {
    const { count } = this.seeds
    if (count > this.flipped.length) this.makeRoomForSeeds(2 * count)
    this.writeKeys()
    this.places = 0
    // All at once, so that a long sequence sweeps the tables.
    if (count > 1) this.seedRows.findMany(this.keys, this.seedRows.classes.all, WHOLE, this.holdPlaces)
    for (let seed = 0, held = this.places; seed < count; seed++, this.places = held) {
      if (count === 1 || this.firstPlaces[seed] === NOT_HELD) this.findPlaces(seed)
      this.matchSeed(seed, classId, sink)
    }
  }

  private writeKeys(): void {
    const { keys } = this
    const { mers, offsets, count } = this.seeds
    keys.clear()
    for (let seed = 0; seed < count; seed++) {
      const origin = mers.originOf(offsets[seed])
      this.flipped[seed] = mers.strandOf(origin)
      this.firstPlaces[seed] = this.endPlaces[seed] = 0
      mers.writeKey(origin, keys.data)
      keys.endItem()
    }
  }

  private readonly holdPlaces = (seed: number, parts: Parts): void => {
    if (this.places < MIN_HELD_PLACES + HELD_PLACES_PER_SEED * this.seeds.count) this.takePlaces(seed, parts)
    else this.firstPlaces[seed] = NOT_HELD
  }

  private findPlaces(seed: number): void {
    const { keys } = this
    const parts = this.seedRows.find(keys.count === 1 ? keys.data : ByteBuffer.from(keys.copy(seed)))
    if (parts !== undefined) this.takePlaces(seed, parts)
  }

  private takePlaces(seed: number, { values: { data } }: Parts): void {
    const { reader } = this
    if (this.places + data.length > this.kinds.length) this.makeRoomForPlaces(2 * (this.places + data.length))
    const { positions, kinds } = this
    let { places } = this
    this.firstPlaces[seed] = places
    for (reader.at = 0; reader.at < data.length; places++) {
      positions[places] = reader.nextPlace(data.bytes)
      kinds[places] = reader.isMark ? MARK : reader.reversed ? REVERSED : FORWARD
    }
    this.endPlaces[seed] = this.places = places
  }

  private makeRoomForSeeds(seeds: number): void {
    this.flipped = new Uint8Array(seeds)
    this.firstPlaces = new Int32Array(seeds)
    this.endPlaces = new Int32Array(seeds)
  }

  private makeRoomForPlaces(places: number): void {
    const { positions, kinds } = this
    this.positions = new Float64Array(places)
    this.kinds = new Uint8Array(places)
    this.positions.set(positions)
    this.kinds.set(kinds)
  }

  private matchSeed(seed: number, classId: number, sink: MatchSink): void {
    const { firstWindows, endWindows } = this.seeds
    if (firstWindows[seed] === endWindows[seed]) return
    for (let place = this.firstPlaces[seed]; place < this.endPlaces[seed]; place++) {
      const position = this.positions[place]
      const extent = this.extents.at(position)
      if (extent === undefined || (classId >= 0 && extent.classId !== classId)) continue
      const kind = this.kinds[place]
      const backwards = kind !== this.flipped[seed]
      if (kind === MARK) sink.heavy(firstWindows[seed], endWindows[seed])
      else if (!backwards || this.strands.canonical) this.matchPlace(seed, position, extent, backwards, sink)
    }
  }

  /** Extends the seed both ways for as long as the read and the sequence agree. The windows within that occur here. */
  private matchPlace(seed: number, position: number, extent: Extent, backwards: boolean, sink: MatchSink): void {
    const { strands, seeds } = this
    const { k } = strands
    const m = seeds.mers.k
    const number = Math.floor(Math.max(0, position - extent.start - seeds.farthest) / PAGE_BASES)
    const page = this.snapshot.page(extent.attachment, extent.firstPage + number, PackedPage.decode)
    const at = (position - extent.start - number * PAGE_BASES) | 0
    const stretch = page.stretchAt(at)

    const offset = seeds.offsets[seed]
    const origin = backwards ? seeds.mers.opposite(offset) : offset
    const before = offset - seeds.firstWindows[seed]
    const after = seeds.endWindows[seed] - 1 + k - m - offset
    const left = page.sharedBefore(
      at,
      strands,
      origin,
      Math.min(backwards ? after : before, at - page.stretches[stretch]),
    )
    const right = page.sharedAfter(
      at + m,
      strands,
      origin + m,
      Math.min(backwards ? before : after, page.stretches[stretch + 1] - at - m),
    )
    const from = offset - (backwards ? right : left)
    const to = offset + m + (backwards ? left : right) - k + 1
    if (from >= to) return
    if (!backwards) return sink.match(from, to, position - (offset - from), false, extent.classId)
    const first = position + offset + m - from - k
    if (k % 2 === 1) return sink.match(from, to, first, true, extent.classId)
    // A palindrome that occurs backwards occurs forwards too, and is counted so.
    for (let window = from; window < to; window++) {
      if (!strands.isPalindrome(window)) sink.match(window, window + 1, first - (window - from), true, extent.classId)
    }
  }
}
