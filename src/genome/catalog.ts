import { CatalogPage, CatalogSummary } from '#proto/genome'
import { ByteBuffer } from '../codec/bytes.js'
import { Column } from '../codec/column.js'
import type { Attachment } from '../engine/attachment.js'
import type { ClassEntry } from '../engine/classes.js'
import type { View } from '../engine/view.js'
import { StoreError } from '../errors.js'

export const CATALOG = 'sequences'
/** Decoded pages may take this share of the store's memory, or this many bytes if that is more. */
const CACHE_SHARE = 1 / 4
const MIN_CACHE_BYTES = 8 << 20
/** What a sequence takes in a decoded page, besides its name. */
const SEQUENCE_BYTES = 24

export interface Sequence {
  class: string
  name: string
  /** The coordinate of its first base. */
  start: number
  length: number
}

export interface Place {
  class: string
  sequence: string
  offset: number
}

/** The sequences of one page, decoded. */
export class Page {
  readonly names: Column
  /** Sequence `i` spans the coordinates `starts[i]` to `starts[i + 1]`. */
  readonly starts: Float64Array
  readonly classIds: number[]

  constructor(bytes: Uint8Array, start: number) {
    const { names, nameLengths, lengths, classIds } = CatalogPage.decode(bytes)
    this.names = new Column(ByteBuffer.from(names), new Int32Array(lengths.length + 1))
    this.names.count = lengths.length
    this.starts = new Float64Array(lengths.length + 1).fill(start, 0, 1)
    this.classIds = classIds
    for (let i = 0; i < lengths.length; i++) {
      this.names.starts[i + 1] = this.names.starts[i] + nameLengths[i]
      this.starts[i + 1] = this.starts[i] + lengths[i]
    }
  }

  get bytes(): number {
    return this.names.data.length + SEQUENCE_BYTES * this.names.count
  }

  name(sequence: number): string {
    const { data, starts } = this.names
    return data.bytes.toString('utf8', starts[sequence], starts[sequence + 1])
  }
}

const catalogs = new WeakMap<View, Catalog>()

/** Says which indexed sequence a coordinate lies in. Pages of names are read as they are needed. */
export class Catalog {
  /** After a successful `seek`: the page, the sequence's place in it, and its class. */
  page!: Page
  sequence = 0
  owner!: ClassEntry
  private readonly view: View
  private readonly pages: { attachment: Attachment; number: number }[] = []
  private readonly pageStarts: number[] = []
  private readonly cached = new Map<number, Page>()
  private cachedBytes = 0

  private constructor(view: View) {
    this.view = view
    for (const attachment of view.attachments.filter(({ entry }) => entry.name === CATALOG)) {
      const { pageStarts } = CatalogSummary.decode(attachment.entry.summary)
      for (let number = 0; number < pageStarts.length - 1; number++) {
        this.pages.push({ attachment, number })
        this.pageStarts.push(pageStarts[number])
      }
    }
  }

  static of(view: View): Catalog {
    if (!catalogs.has(view)) catalogs.set(view, new Catalog(view))
    return catalogs.get(view)!
  }

  /** Returns false if no sequence has the coordinate, as when its class was removed. */
  seek(position: number): boolean {
    if (this.pages.length === 0 || position < this.pageStarts[0]) return false
    const page = (this.page = this.load(lastAtMost(this.pageStarts, position)))
    this.sequence = lastAtMost(page.starts, position)
    const owner = this.view.classes.withId(page.classIds[this.sequence])
    if (owner) this.owner = owner
    return owner !== undefined
  }

  /** For a coordinate that a live class holds, which lacks a sequence only if a repair dropped the names. */
  seekIndexed(position: number): void {
    if (this.seek(position)) return
    const problem = `the name of the sequence at position ${position} was lost in a repair`
    throw new StoreError('LEVEL_CORRUPTION', `${problem}: index its class again with --replace`)
  }

  resolve(position: number): Place | undefined {
    return this.seek(position) ? this.placeOf(position) : undefined
  }

  /** After a successful `seek` of the coordinate. */
  placeOf(position: number): Place {
    const { page, sequence } = this
    return { class: this.owner.name, sequence: page.name(sequence), offset: position - page.starts[sequence] }
  }

  sequences(className?: string): Sequence[] {
    const only = className === undefined ? undefined : this.view.classes.get(className)
    return this.pages.flatMap((_, place) => {
      const page = this.load(place)
      return page.classIds.flatMap((id, i) => {
        const owner = this.view.classes.withId(id)
        if (!owner || (only && owner !== only)) return []
        return {
          class: owner.name,
          name: page.name(i),
          start: page.starts[i],
          length: page.starts[i + 1] - page.starts[i],
        }
      })
    })
  }

  private load(place: number): Page {
    let page = this.cached.get(place)
    if (page) return page
    const { attachment, number } = this.pages[place]
    page = new Page(attachment.readPage(number), this.pageStarts[place])
    this.cachedBytes += page.bytes
    if (this.cachedBytes > Math.max(MIN_CACHE_BYTES, this.view.cache.budget * CACHE_SHARE)) {
      this.cached.clear()
      this.cachedBytes = page.bytes
    }
    this.cached.set(place, page)
    return page
  }
}

/** The last place in a rising list whose value is at most `value`. The first must be. */
export function lastAtMost(values: ArrayLike<number>, value: number): number {
  let low = 0
  for (let span = values.length; span > 1; span -= span >> 1) low += (span >> 1) * +(values[low + (span >> 1)] <= value)
  return low
}
