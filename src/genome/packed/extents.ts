import { BasesSummary } from '#proto/genome'
import { lastAtMost } from '../../codec/search.js'
import type { Attachment, LayerContents } from '../../engine/index.js'
import { settingsOf } from '../index/settings.js'
import { BASES, PAGE_BASES } from './page.js'

/** A range of coordinates whose sequence is stored, and belongs to one class. */
export interface Extent {
  start: number
  length: number
  classId: number
  /** How many k-mers lie in it. */
  kmers: number
  attachment: Attachment
  firstPage: number
}

export function pagesIn({ length }: Pick<Extent, 'length'>): number {
  return Math.ceil(length / PAGE_BASES)
}

export function totalOf(extents: readonly Extent[], field: 'length' | 'kmers'): number {
  return extents.reduce((sum, extent) => sum + extent[field], 0)
}

/** Those of one class, or all for -1. */
export function ofClass(extents: readonly Extent[], classId: number): readonly Extent[] {
  return classId < 0 ? extents : extents.filter((extent) => extent.classId === classId)
}

/** Those of removed classes too. */
export function extentsIn(attachment: Attachment): Extent[] {
  const { starts, lengths, classIds, kmers } = BasesSummary.decode(attachment.entry.summary)
  let pages = 0
  return starts.map((start, i) => {
    const extent = { start, length: lengths[i], classId: classIds[i], kmers: kmers[i], attachment, firstPage: pages }
    pages += pagesIn(extent)
    return extent
  })
}

const known = new WeakMap<readonly Attachment[], Extents>()

/** The stored sequence of the live classes, in the order of its coordinates. */
export class Extents {
  /** What gives k-mers: not what was there when the store was last cleared. */
  readonly indexed: readonly Extent[]
  private readonly starts: Float64Array

  private constructor(
    /** All of it, for reading bases. */
    readonly stored: readonly Extent[],
    readonly clearedBelow: number,
  ) {
    this.indexed = this.stored.filter(({ start }) => start >= clearedBelow)
    this.starts = Float64Array.from(this.stored, ({ start }) => start)
  }

  /** The same object until sequence is added, removed or cleared. Removing a class gives a new list of attachments. */
  static of({ attachments, classes, schema }: LayerContents): Extents {
    const { clearedBelow } = settingsOf(schema)
    if (known.get(attachments)?.clearedBelow !== clearedBelow) {
      const all = attachments.filter(({ entry }) => entry.name === BASES).flatMap(extentsIn)
      const live = all.filter(({ classId }) => classes.withId(classId))
      known.set(attachments, new Extents(live, clearedBelow))
    }
    return known.get(attachments)!
  }

  only(classIds: readonly number[]): Extents {
    const ids = new Set(classIds)
    const kept = this.stored.filter(({ classId }) => ids.has(classId))
    return new Extents(kept, this.clearedBelow)
  }

  /** Undefined if the coordinate's class was removed, or its load kept no sequence. */
  at(position: number): Extent | undefined {
    const extent = this.stored[lastAtMost(this.starts, position)] as Extent | undefined
    return extent !== undefined && position >= extent.start && position < extent.start + extent.length
      ? extent
      : undefined
  }
}
