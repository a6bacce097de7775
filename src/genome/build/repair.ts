// Repair of the sequence layout. Lost bases become breaks, as if they had been Ns, and what is left is indexed again.
import { SLACK } from '../../codec/bytes.js'
import { lastAtMost } from '../../codec/search.js'
import type { Attachment, Derivation, LostRegion, MendedPages, Schema, Snapshot } from '../../engine/index.js'
import { Catalog } from '../index/catalog.js'
import { settingsOf } from '../index/settings.js'
import { kmersIn, summaryOf, type WrittenPage } from '../packed/bases-writer.js'
import { type Extent, Extents, extentsIn, pagesIn } from '../packed/extents.js'
import { BASES, PackedPage, PAGE_BASES, PAGE_OVERLAP } from '../packed/page.js'
import { SeedIndexer } from './seed-indexer.js'
import { Passes } from './sort/passes.js'

/** The first stretch of a page whose own bases are gone. */
const LOST_MARK = [0, 0]

type Span = Pick<Extent, 'start' | 'length' | 'classId'>

export const SEEDS_FROM_BASES: Derivation = {
  source: BASES,
  mend: mendBases,
  derive(snapshot, ingest, resources, job) {
    const passes = new Passes(resources, ingest, job)
    const indexer = new SeedIndexer(resources.pool, passes, settingsOf(snapshot.schema), job)
    return indexer.index(Extents.of(snapshot).indexed.flatMap(listPages))
  },
}

function listPages(extent: Extent): WrittenPage[] {
  const { start, length, classId, attachment, firstPage } = extent
  return Array.from({ length: pagesIn(extent) }, (_, number) => ({
    start: start + number * PAGE_BASES,
    length: Math.min(PAGE_BASES, length - number * PAGE_BASES),
    classId,
    isFirst: number === 0,
    read: () => attachment.readPage(firstPage + number),
  }))
}

function mendBases(damaged: Attachment, isSound: boolean[], schema: Schema): MendedPages {
  const { k } = settingsOf(schema)
  const extents = extentsIn(damaged)
  const listed = extents.flatMap(listPages)

  function mendedPage(number: number): Uint8Array {
    const next = listed[number + 1]?.isFirst === false ? listed[number + 1] : undefined
    if (!isSound[number]) return lostPage(next && isSound[number + 1] ? new PackedPage(next.read()) : undefined)
    const stored = listed[number].read()
    return next && !isSound[number + 1] ? withoutOverlap(new PackedPage(stored)) : stored
  }

  function kmersLeft(extent: Extent): number {
    const numbers = Array.from({ length: pagesIn(extent) }, (_, page) => extent.firstPage + page)
    if (numbers.every((number) => isSound[number])) return extent.kmers
    return numbers.reduce((sum, number) => sum + kmersIn(new PackedPage(mendedPage(number)).stretches, k), 0)
  }

  function* pages(): Generator<Uint8Array> {
    for (const number of listed.keys()) yield mendedPage(number)
  }

  const lost = joinNeighbours(listed.filter((_, number) => !isSound[number]))
  return {
    summary: summaryOf(extents.map((extent) => ({ ...extent, kmers: kmersLeft(extent) }))),
    pages: pages(),
    lostIn: (snapshot) => regionsOf(lost, snapshot),
  }
}

/** It keeps its overlap, in which lookups compare the next page's first seeds. */
function lostPage(next: PackedPage | undefined): Uint8Array {
  const overlap = next ? stretchesBelow(next, PAGE_OVERLAP) : []
  return pageOf([...LOST_MARK, ...overlap.map((offset) => PAGE_BASES + offset)], next, PAGE_BASES)
}

function withoutOverlap(page: PackedPage): Uint8Array {
  const mark = page.isLost ? LOST_MARK : []
  return pageOf([...mark, ...stretchesBelow(page, PAGE_BASES)], page, 0)
}

/** A page of these stretches, whose bases from `shift` on are those of `source`. */
function pageOf(stretches: number[], source: PackedPage | undefined, shift: number): Uint8Array {
  const length = stretches.at(-1) ?? 0
  const codes = new Uint8Array(length + SLACK)
  for (let at = shift; source && at < length; at++) codes[at] = source.wordAt(at - shift) >>> 30
  return PackedPage.encode(new DataView(codes.buffer), length, stretches)
}

function stretchesBelow({ stretches }: PackedPage, limit: number): number[] {
  const kept: number[] = []
  for (let i = 0; i < stretches.length; i += 2) {
    const end = Math.min(limit, stretches[i + 1])
    if (stretches[i] < end) kept.push(stretches[i], end)
  }
  return kept
}

function joinNeighbours(spans: Span[]): Span[] {
  const joined: Span[] = []
  for (const { start, length, classId } of spans) {
    const last = joined.at(-1)
    if (last?.classId === classId && last.start + last.length === start) last.length += length
    else joined.push({ start, length, classId })
  }
  return joined
}

/** Divides spans of coordinates among their sequences. Those of removed classes are no loss. */
function regionsOf(spans: Span[], snapshot: Snapshot): LostRegion[] {
  const sequences = new Catalog(snapshot).sequences()
  const starts = sequences.map(({ start }) => start)
  const regions: LostRegion[] = []
  for (const span of spans) {
    const owner = snapshot.classes.withId(span.classId)
    const limit = span.start + span.length
    for (let at = span.start, end = 0; owner && at < limit; at = end) {
      const place = at >= starts[0] ? lastAtMost(starts, at) : -1
      const { name, start, length } = sequences[place] ?? { start: 0, length: 0 }
      const isNamed = at < start + length
      end = Math.min(limit, isNamed ? start + length : (starts[place + 1] ?? limit))
      const within = isNamed ? { sequence: name, start: at - start, end: end - start } : { start: at, end }
      regions.push({ class: owner.name, ...within })
    }
  }
  return regions
}
