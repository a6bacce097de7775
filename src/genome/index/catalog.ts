import { CatalogPage, CatalogSummary } from '#proto/genome'
import { ByteBuffer } from '../../codec/bytes.js'
import { Column } from '../../codec/column.js'
import { lastAtMost } from '../../codec/search.js'
import { type Attachment, type ClassEntry, type ClassList, classOf, type Snapshot } from '../../engine/index.js'
import { StoreError } from '../../errors.js'

export const CATALOG = 'sequences'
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
export class SequencePage {
  readonly names: Column
  /** Sequence `i` spans the coordinates `starts[i]` to `starts[i + 1]`. */
  readonly starts: Float64Array
  readonly classIds: number[]
  private named = -1
  private lastName = ''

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

  /** A genome's hits mostly lie in one sequence, and decoding its name would take a fifth of a `locate`. */
  name(sequence: number): string {
    const { data, starts } = this.names
    if (sequence !== this.named) this.lastName = data.bytes.toString('utf8', starts[sequence], starts[sequence + 1])
    this.named = sequence
    return this.lastName
  }
}

/** A sequence, as its place in a page. */
export interface CatalogEntry {
  page: SequencePage
  sequence: number
  owner: ClassEntry
}

interface PageList {
  pages: { attachment: Attachment; number: number }[]
  /** The coordinate at which each begins. */
  starts: number[]
}

const pageLists = new WeakMap<readonly Attachment[], PageList>()

/** Says which indexed sequence a coordinate lies in. Pages of names are read as they are needed. */
export class Catalog {
  private readonly list: PageList

  constructor(private readonly snapshot: Snapshot) {
    const { attachments } = snapshot
    if (!pageLists.has(attachments)) pageLists.set(attachments, listPages(attachments))
    this.list = pageLists.get(attachments)!
  }

  /** Undefined if no sequence has the coordinate, as when its class was removed. */
  find(position: number): CatalogEntry | undefined {
    const { starts } = this.list
    if (starts.length === 0 || position < starts[0]) return undefined
    const page = this.load(lastAtMost(starts, position))
    const sequence = lastAtMost(page.starts, position)
    const owner = this.snapshot.classes.withId(page.classIds[sequence])
    return owner && { page, sequence, owner }
  }

  /** For a coordinate that a live class holds, which lacks a sequence only if a repair dropped the names. */
  findIndexed(position: number): CatalogEntry {
    const entry = this.find(position)
    if (entry) return entry
    const problem = `the name of the sequence at position ${position} was lost in a repair`
    throw new StoreError('LEVEL_CORRUPTION', `${problem}: index its class again with --replace`)
  }

  sequences(className?: string): Sequence[] {
    const { classes } = this.snapshot
    const only = className === undefined ? undefined : classes.get(className)
    return this.list.pages.flatMap((_, place) => {
      const page = this.load(place)
      return page.classIds.flatMap((id, i) => {
        const owner = classes.withId(id)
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

  private load(place: number): SequencePage {
    const { attachment, number } = this.list.pages[place]
    return this.snapshot.page(attachment, number, (bytes) => new SequencePage(bytes, this.list.starts[place]))
  }
}

export function placeIn({ page, sequence, owner }: CatalogEntry, position: number): Place {
  return { class: owner.name, sequence: page.name(sequence), offset: position - page.starts[sequence] }
}

/** Whether rows with this tag hold coordinates, as opposed to numbers that a user gave. */
export function isIndexed(classes: ClassList, tag: number): boolean {
  return classes.withId(classOf(tag))?.ingested === true
}

function listPages(attachments: readonly Attachment[]): PageList {
  const list: PageList = { pages: [], starts: [] }
  for (const attachment of attachments.filter(({ entry }) => entry.name === CATALOG)) {
    const { pageStarts } = CatalogSummary.decode(attachment.entry.summary)
    for (let number = 0; number < pageStarts.length - 1; number++) {
      list.pages.push({ attachment, number })
      list.starts.push(pageStarts[number])
    }
  }
  return list
}
