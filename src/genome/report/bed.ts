import { ByteBuffer } from '../../codec/bytes.js'
import { Rows, type Snapshot, spanning, WHOLE } from '../../engine/index.js'
import { Catalog, isIndexed } from '../index/catalog.js'
import type { Hits } from '../index/hits.js'
import { PositionReader } from '../index/positions.js'
import { settingsOf } from '../index/settings.js'
import { spellKey } from '../sequence/strands.js'
import { CHUNK_BYTES, takeChunk, type TextOptions, NEWLINE, writeBed } from './lines.js'

type TaggedValues = Pick<Rows, 'tags' | 'values'>

/** Writes a BED line for each indexed position of one k-mer after another, stopping whenever a chunk is full. */
export class BedWriter {
  /** What the caller adds to each line. */
  readonly lastColumns = new ByteBuffer()
  private readonly catalog: Catalog
  private readonly k: number
  private readonly reader = new PositionReader()
  private readonly kmer = new ByteBuffer()
  private flipped = false
  private parts: TaggedValues = new Rows()
  private part = 0
  private end = 0

  constructor(
    private readonly snapshot: Snapshot,
    private readonly covers: (tag: number) => boolean,
    private readonly options: TextOptions,
    private readonly out = new ByteBuffer(),
  ) {
    this.catalog = new Catalog(snapshot)
    this.k = settingsOf(snapshot.schema).k
  }

  /** Sets the k-mer that lines show. `flipped` says that the stored one is its reverse complement. */
  begin(key: Uint8Array, start: number, flipped: boolean): void {
    this.kmer.length = 0
    this.flipped = flipped
    spellKey(key, start, this.k, this.kmer)
  }

  /** Sets the parts that `fillChunk` goes through. */
  take(parts: TaggedValues, from: number, to: number): void {
    this.parts = parts
    this.part = from
    this.end = to
    this.reader.at = parts.values.starts[from]
  }

  /** Returns true if the chunk is full, and false when the parts are done. */
  fillChunk(): boolean {
    const { reader, out } = this
    const { tags, values } = this.parts
    for (; this.part < this.end; reader.at = values.starts[++this.part]) {
      const tag = tags[this.part]
      if (!this.covers(tag) || !isIndexed(this.snapshot.classes, tag)) continue
      while (reader.at < values.starts[this.part + 1]) {
        const position = reader.next(values.data.bytes)
        this.writeLine(position, reader.reversed === this.flipped)
        if (out.length >= CHUNK_BYTES) return true
      }
    }
    return false
  }

  /** Writes the indexed hits of one window. Returns whether the chunk is full. */
  writeHits({ starts, positions, strands }: Hits, window: number): boolean {
    for (let hit = starts[window]; hit < starts[window + 1]; hit++) {
      if (strands[hit] !== 0) this.writeLine(positions[hit], strands[hit] > 0)
    }
    return this.out.length >= CHUNK_BYTES
  }

  takeChunk(): Uint8Array {
    return takeChunk(this.out, this.options)
  }

  /** For a key whose positions are too many to hold at once. */
  *writeLongKey(key: Uint8Array): Generator<Uint8Array> {
    const { snapshot } = this
    if (snapshot.derivesRows) {
      // A scan of packed sequence would read all of it.
      const parts = snapshot.reader.find(ByteBuffer.from(key), snapshot.classes.all, WHOLE)!
      for (this.take(parts, 0, parts.values.count); this.fillChunk();) yield this.takeChunk()
      return
    }
    const scan = snapshot.scan({ range: spanning(key, key), values: 'streamed' })
    while (scan.next()) for (this.take(scan.rows, scan.from, scan.to); this.fillChunk();) yield this.takeChunk()
  }

  *finish(): Generator<Uint8Array> {
    if (this.out.length > 0) yield this.takeChunk()
  }

  private writeLine(position: number, forward: boolean): void {
    const { out, lastColumns } = this
    writeBed(this.catalog, position, forward, this.kmer, out)
    out.append(lastColumns, 0, lastColumns.length)
    out.appendByte(NEWLINE)
  }
}
