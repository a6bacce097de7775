import { ByteBuffer } from '../../codec/bytes.js'
import { Column } from '../../codec/column.js'
import { lesser } from '../../codec/integers.js'
import { type Parts, type Snapshot, WHOLE } from '../../engine/index.js'
import { settingsOf } from '../index/settings.js'
import { nextBreak } from '../sequence/bases.js'
import { Minimizers } from '../sequence/minimizers.js'
import { Strands } from '../sequence/strands.js'
import { CachedPages } from './cached-pages.js'
import { type Extent, Extents, totalOf } from './extents.js'
import { PAGE_BASES } from './page.js'
import { PagePlaces } from './page-places.js'
import { SeedKeys } from './seed-keys.js'
import { PlaceReader, SEED_KEYSPACE } from './seed-rows.js'

/** Places are held, to be compared in the read's order, which keeps pages warm. Beyond so many they are fetched again. */
const MIN_HELD_PLACES = 1 << 16
const HELD_PLACES_PER_SEED = 4
const NOT_HELD = -1
/** More sequence than this outgrows the processor's caches. */
const MAX_CACHED_BASES = 1 << 24
const FETCHED_SEEDS = 32

const NO_KEYS = new Column()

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
  private readonly keys: SeedKeys
  private readonly key = new ByteBuffer()
  private readonly reader = new PlaceReader()
  /** For each seed: which of `keys` is its own. */
  private seedKeys = new Int32Array(0)
  /** For each key, where its places are in the lists below. */
  private firstPlaces = new Int32Array(0)
  private endPlaces = new Int32Array(0)
  private positions = new Float64Array(0)
  private kinds = new Uint8Array(0)
  private places = 0
  private readonly pages: CachedPages
  private readonly ahead: PagePlaces
  private readonly isLarge: boolean

  /** Only places in `extents` are compared. */
  constructor(
    snapshot: Snapshot,
    private readonly extents = Extents.of(snapshot),
  ) {
    const { k, canonical } = settingsOf(snapshot.schema)
    this.strands = new Strands(k, canonical)
    this.seeds = new Minimizers(this.strands)
    this.keys = new SeedKeys(this.seeds)
    this.keyBases = 4 * this.strands.keyBytes
    this.seedRows = snapshot.keyspace(SEED_KEYSPACE)
    this.pages = new CachedPages(snapshot)
    this.ahead = new PagePlaces(snapshot, this.seeds.farthest)
    this.isLarge = totalOf(this.extents.stored, 'length') > MAX_CACHED_BASES
  }

  /** Takes one k-mer, as its key. It is window 0. */
  loadKey(key: DataView): void {
    this.strands.loadPacked(key, 0, this.strands.k)
    this.seeds.clear()
    this.seeds.scan(0, 1)
  }

  /** Takes `count` short sequences that are packed `spacing` bases apart, each with so many windows. */
  loadSpaced(packed: DataView, start: number, count: number, spacing: number, windows: number): void {
    const { seeds } = this
    this.strands.loadPacked(packed, start, count * spacing)
    seeds.clear()
    for (let window = 0; window < count * spacing; window += spacing) seeds.scan(window, window + windows)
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

  /** The keys of some of the windows that were last loaded. */
  keysOf(windows: number[]): Column {
    if (windows.length === 0) return NO_KEYS
    const keys = new Column()
    keys.reserve(windows.length, windows.length * this.strands.keyBytes)
    for (const window of windows) {
      this.strands.writeKey(this.strands.originOf(window), keys.data)
      keys.endItem()
    }
    return keys
  }

  /** Tells `sink` of every occurrence in one class, or in all for -1, but for those under heavy seeds. */
  matchAll(classId: number, sink: MatchSink): void {
    const { count } = this.seeds
    if (count > this.seedKeys.length) this.makeRoomForSeeds(2 * count)
    this.writeKeys()
    this.places = 0
    const { seedKeys, firstPlaces } = this
    const keys = this.keys.column
    // All at once, so that a long sequence sweeps the tables.
    if (keys.count > 1) this.seedRows.findMany(keys, this.seedRows.classes.all, WHOLE, this.holdPlaces)
    else if (count > 0) this.findPlaces(0)
    // Seeds that lie this far apart are of separate k-mers, whose places are all over the sequence.
    const fetchesAhead =
      this.isLarge && count >= FETCHED_SEEDS && this.seeds.offsets[count - 1] > (count * this.strands.k) >> 1
    for (let seed = 0, held = this.places; seed < count; seed++) {
      if (fetchesAhead && seed % FETCHED_SEEDS === 0) this.fetchAhead(seed, lesser(count, seed + FETCHED_SEEDS))
      const key = seedKeys[seed]
      const isHeld = firstPlaces[key] !== NOT_HELD
      if (!isHeld) this.findPlaces(key)
      this.matchSeed(seed, key, classId, sink)
      if (!isHeld) firstPlaces[key] = NOT_HELD
      this.places = held
    }
  }

  /** A seed that is like one of the last two, as those of a k-mer's neighbours are, shares its key. */
  private writeKeys(): void {
    const { keys, seedKeys, firstPlaces, endPlaces } = this
    keys.begin()
    for (let seed = 0, size = 0; seed < this.seeds.count; seed++) {
      keys.read(seed)
      let key = size > 2 ? size - 2 : 0
      while (key < size && !keys.isOf(key, seed)) key++
      seedKeys[seed] = key
      if (key < size) continue
      keys.list(seed)
      firstPlaces[size] = endPlaces[size++] = 0
    }
  }

  /** Loads the bases at the held places of some seeds, so that the cache misses overlap. */
  private fetchAhead(from: number, to: number): void {
    const { seedKeys, firstPlaces, endPlaces, positions, ahead } = this
    ahead.count = 0
    for (let seed = from; seed < to; seed++) {
      const key = seedKeys[seed]
      if (firstPlaces[key] === NOT_HELD) continue
      for (let place = firstPlaces[key]; place < endPlaces[key]; place++) {
        const extent = this.extents.at(positions[place])
        if (extent !== undefined) ahead.add(positions[place], extent)
      }
    }
    ahead.fetch()
  }

  private readonly holdPlaces = (key: number, parts: Parts): void => {
    if (this.places < MIN_HELD_PLACES + HELD_PLACES_PER_SEED * this.seeds.count) this.takePlaces(key, parts)
    else this.firstPlaces[key] = NOT_HELD
  }

  private findPlaces(key: number): void {
    const { data, starts, count } = this.keys.column
    this.key.length = 0
    if (count > 1) this.key.append(data, starts[key], starts[key + 1])
    const parts = this.seedRows.find(count > 1 ? this.key : data)
    if (parts !== undefined) this.takePlaces(key, parts)
  }

  private takePlaces(key: number, { values: { data } }: Parts): void {
    const { reader } = this
    if (this.places + data.length > this.kinds.length) this.makeRoomForPlaces(2 * (this.places + data.length))
    const { positions, kinds } = this
    let { places } = this
    this.firstPlaces[key] = places
    for (reader.at = 0; reader.at < data.length; places++) {
      positions[places] = reader.nextPlace(data.bytes)
      kinds[places] = reader.isMark ? MARK : reader.reversed ? REVERSED : FORWARD
    }
    this.endPlaces[key] = this.places = places
  }

  private makeRoomForSeeds(seeds: number): void {
    this.seedKeys = new Int32Array(seeds)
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

  private matchSeed(seed: number, key: number, classId: number, sink: MatchSink): void {
    const { firstWindows, endWindows } = this.seeds
    if (firstWindows[seed] === endWindows[seed]) return
    for (let place = this.firstPlaces[key], end = this.endPlaces[key]; place < end; place++) {
      const position = this.positions[place]
      const extent = this.extents.at(position)
      if (extent === undefined || (classId >= 0 && extent.classId !== classId)) continue
      const kind = this.kinds[place]
      const backwards = kind !== this.keys.flips[seed]
      if (kind === MARK) sink.heavy(firstWindows[seed], endWindows[seed])
      else if (!backwards || this.strands.canonical) this.matchPlace(seed, position, extent, backwards, sink)
    }
  }

  /** Extends the seed both ways for as long as the read and the sequence agree. The windows within that occur here. */
  private matchPlace(seed: number, position: number, extent: Extent, backwards: boolean, sink: MatchSink): void {
    const { strands, seeds } = this
    const { k } = strands
    const m = seeds.mers.k
    const number =
      position - extent.start < seeds.farthest ? 0 : ((position - extent.start - seeds.farthest) / PAGE_BASES) | 0
    const page = this.pages.of(extent, number)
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
      lesser(backwards ? after : before, at - page.stretches[stretch]),
    )
    const right = page.sharedAfter(
      at + m,
      strands,
      origin + m,
      lesser(backwards ? before : after, page.stretches[stretch + 1] - at - m),
    )
    const from = offset - (backwards ? right : left)
    const to = offset + m + (backwards ? left : right) - k + 1
    if (from >= to) return
    if (!backwards) return sink.match(from, to, position - (offset - from), false, extent.classId)
    const first = position + offset + m - from - k
    if (k % 2 === 1) return sink.match(from, to, first, true, extent.classId)
    // A palindrome that occurs backwards occurs forwards too, and is counted so.
    for (let start = from, end = from; start < to; start = ++end) {
      while (end < to && !strands.isPalindrome(end)) end++
      if (start < end) sink.match(start, end, first - (start - from), true, extent.classId)
    }
  }
}
