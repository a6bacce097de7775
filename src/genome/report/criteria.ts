import { APPEND, type ClassList } from '../../engine/index.js'
import { wholeNumber } from '../../errors.js'

/** Which k-mers a report covers. Counts, and their bounds, are over the classes in `class`, or over all. */
export interface KmerFilter {
  /** Only k-mers that are in all of these classes. */
  class?: string | string[]
  /** Only k-mers that are in none of these. */
  notClass?: string | string[]
  lower?: number
  upper?: number
}

/** A filter with its classes looked up, in a form that can go to a worker. */
export interface Criteria {
  required: number[]
  excluded: number[]
  lower: number
  upper: number
}

export function criteriaOf(filter: KmerFilter, classes: ClassList): Criteria {
  const tagsOf = (names: string | string[] = []): number[] =>
    [...new Set([names].flat())].map((name) => APPEND + classes.get(name).id)
  const lower = Math.max(1, wholeNumber('the lower count', filter.lower ?? 1, 0))
  const upper = wholeNumber('the upper count', filter.upper ?? Number.MAX_SAFE_INTEGER, filter.lower ?? 0)
  return { required: tagsOf(filter.class), excluded: tagsOf(filter.notClass), lower, upper }
}
