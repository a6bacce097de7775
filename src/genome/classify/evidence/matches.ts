import type { Snapshot } from '../../../engine/index.js'
import type { Extent } from '../../packed/extents.js'
import { PAGE_OVERLAP } from '../../packed/page.js'
import type { Minimizers } from '../../sequence/minimizers.js'
import type { ClassSet } from '../class-set.js'
import { EDIT_COST, Extender } from './extender.js'
import { complexBases } from './simple-repeats.js'

/** A match needs this many points, and the square root of its piece's length: longer reads meet more by chance. */
export const LEAST_POINTS = 26
/** Within a match this long, a seed's other places in that class are repeats, and are not tried. */
const LONG_MATCH_BASES = 400
/**
 * Pieces up to this long are taken for accurate reads. In those, a match with many edits is mostly to another species'
 * copy of a gene, and a path that falls behind seldom recovers.
 */
const SHORT_PIECE_BASES = PAGE_OVERLAP
const SHORT_EDIT_SHARE = 0.16
const SHORT_DROP = 9
/** With 15% errors this cuts a match every 20 kb or so. */
const LONG_DROP = 15
/** How far a match may stray from the diagonals of its seed and its ends. */
const DIAGONAL_SLACK = 4

/** A stretch of a read that follows a stretch of a class. */
class Match {
  /** Offsets in the read: of the seed that it grew from, and of its ends. */
  seed = 0
  from = 0
  to = 0
  /** 0 if it is too weak to count. */
  points = 0
  backwards = false
  lowDiagonal = 0
  highDiagonal = 0
  /** The class's previous match, and its previous one that later seeds may lie in. */
  earlier: Match | undefined = undefined
  earlierOpen: Match | undefined = undefined
}

/** Compares a read with the sequence around its seeds, a piece at a time, and adds up the points of each class. */
export class Matches {
  /** After `takeBest`: how many classes had points, and the fewest that any had. */
  scorers = 0
  fewest = 0
  /** How many classes have been found to have all of this piece. */
  wholeClasses = 0
  readonly extender: Extender
  private readonly pool: Match[] = []
  private pooled = 0
  /** By class id: its last match in this piece, the last that is open, and its points in the pieces before. */
  private readonly latest: (Match | undefined)[]
  private readonly latestOpen: (Match | undefined)[]
  private readonly points: Int32Array
  private readonly inPiece: Int32Array
  private inPieceCount = 0
  private readonly inRead: Int32Array
  private inReadCount = 0
  private start = 0
  private end = 0
  private passedFrom = 0
  private passedTo = 0
  private passedBases = 0

  constructor(
    snapshot: Snapshot,
    private readonly seeds: Minimizers,
    classLimit: number,
  ) {
    this.extender = new Extender(snapshot, seeds.strands)
    this.latest = new Array<Match | undefined>(classLimit).fill(undefined)
    this.latestOpen = this.latest.slice()
    this.points = new Int32Array(classLimit)
    this.inPiece = new Int32Array(classLimit)
    this.inRead = new Int32Array(classLimit)
  }

  beginPiece(start: number, end: number): void {
    this.start = start
    this.end = end
    this.pooled = this.passedBases = this.wholeClasses = 0
    this.extender.maxDrop = this.isShort ? SHORT_DROP : LONG_DROP
  }

  /** Whether a short piece lies whole around a place of the seed at `at`. */
  isWhole(at: number, extent: Extent, offset: number, backwards: boolean): boolean {
    const { start, end } = this
    const { mers } = this.seeds
    const behind = backwards ? end - at - mers.k : at - start
    const origin = backwards ? mers.opposite(at) : at
    return this.isShort && this.extender.agrees(extent, offset - behind, origin - behind, end - start)
  }

  /** Follows the seed at `at` of the read from one of its places. Seeds must come in the read's order. */
  follow(at: number, extent: Extent, offset: number, backwards: boolean): void {
    const { extender, start, end } = this
    const { mers } = this.seeds
    const origin = backwards ? mers.opposite(at) : at
    const diagonal = extent.start + offset - origin
    if (this.isKnown(extent.classId, at, diagonal, backwards)) return
    const before = at - start
    const after = end - at - mers.k

    extender.extend(extent, offset, origin, backwards ? after : before, -1)
    const { readBases: left, storedBases: storedLeft, edits: leftEdits } = extender
    extender.extend(extent, offset + mers.k, origin + mers.k, backwards ? before : after, 1)
    const { readBases: right, storedBases: storedRight, edits: rightEdits } = extender

    const match = this.newMatch(extent.classId)
    match.seed = at
    match.from = at - (backwards ? right : left)
    match.to = at + mers.k + (backwards ? left : right)
    match.backwards = backwards
    match.lowDiagonal = diagonal + Math.min(0, left - storedLeft, storedRight - right) - DIAGONAL_SLACK
    match.highDiagonal = diagonal + Math.max(0, left - storedLeft, storedRight - right) + DIAGONAL_SLACK
    match.points = this.pointsOf(match.from, match.to, EDIT_COST * (leftEdits + rightEdits))
    if (match.points === end - start) this.wholeClasses++
  }

  /** How many classes have a match that counts around the seed at `at`. */
  classesAround(at: number): number {
    let classes = 0
    for (let i = 0; i < this.inPieceCount; i++) {
      let match = this.latestOpen[this.inPiece[i]]
      while (match !== undefined && (match.points === 0 || match.to < at + this.seeds.mers.k)) match = match.earlierOpen
      if (match !== undefined) classes++
    }
    return classes
  }

  endPiece(): void {
    while (this.inPieceCount > 0) {
      const id = this.inPiece[--this.inPieceCount]
      const last = this.latest[id]!
      const points = last.earlier === undefined ? last.points : chainedPoints(last)
      this.latest[id] = this.latestOpen[id] = undefined
      if (points > 0 && this.points[id] === 0) this.inRead[this.inReadCount++] = id
      this.points[id] += points
    }
  }

  /** Ends the read. Writes the classes with the most points to `best`, and returns their points. */
  takeBest(best: ClassSet): number {
    let most = 0
    best.clear()
    this.scorers = this.inReadCount
    this.fewest = this.inReadCount > 0 ? this.points[this.inRead[0]] : 0
    while (this.inReadCount > 0) {
      const id = this.inRead[--this.inReadCount]
      if (this.points[id] > most) best.clear()
      most = Math.max(most, this.points[id])
      this.fewest = Math.min(this.fewest, this.points[id])
      if (this.points[id] === most) best.add(id)
      this.points[id] = 0
    }
    return most
  }

  private get isShort(): boolean {
    return this.end - this.start <= SHORT_PIECE_BASES
  }

  /** Whether an earlier match has been through this place, or leaves it nothing to add. Closes those that have ended. */
  private isKnown(id: number, at: number, diagonal: number, backwards: boolean): boolean {
    const seedEnd = at + this.seeds.mers.k
    let later: Match | undefined
    for (let match = this.latestOpen[id]; match !== undefined; match = match.earlierOpen) {
      if (match.to < seedEnd) {
        if (later === undefined) this.latestOpen[id] = match.earlierOpen
        else later.earlierOpen = match.earlierOpen
        continue
      }
      if (match.backwards === backwards && diagonal >= match.lowDiagonal && diagonal <= match.highDiagonal) return true
      if (match.points === this.end - this.start) return true
      if (match.points > 0 && match.to - match.from >= LONG_MATCH_BASES && match.seed < at) return true
      later = match
    }
    return false
  }

  private newMatch(id: number): Match {
    if (this.pooled === this.pool.length) this.pool.push(new Match())
    const match = this.pool[this.pooled++]
    match.earlier = this.latest[id]
    match.earlierOpen = this.latestOpen[id]
    if (match.earlier === undefined) this.inPiece[this.inPieceCount++] = id
    return (this.latest[id] = this.latestOpen[id] = match)
  }

  /** A match must earn enough outside simple repeats, unless it is the whole piece without an edit. */
  private pointsOf(from: number, to: number, cost: number): number {
    const length = this.end - this.start
    const points = to - from - cost
    if (points === length) return points
    if (this.isShort && cost >= EDIT_COST * SHORT_EDIT_SHARE * (to - from)) return 0
    const needed = LEAST_POINTS + Math.ceil(Math.sqrt(length)) + cost
    return to - from >= needed && this.isComplex(from, to, needed) ? points : 0
  }

  /** Strains mostly match the same stretch of a read, so the last one to pass is remembered. */
  private isComplex(from: number, to: number, needed: number): boolean {
    if (from === this.passedFrom && to === this.passedTo && needed <= this.passedBases) return true
    if (complexBases(this.seeds.strands, from, to, needed) < needed) return false
    this.passedFrom = from
    this.passedTo = to
    this.passedBases = needed
    return true
  }
}

/** The most that a class's matches earn one after another. A join costs an edit, and an overlap is counted once. */
function chainedPoints(last: Match): number {
  let best = last
  for (let match = last.earlier; match !== undefined; match = match.earlier)
    if (match.points > best.points) best = match
  const chain = [best]
  for (let match: Match | undefined = last; match !== undefined; match = match.earlier) {
    if (match.points > 0 && (match.from < best.from || match.to > best.to)) chain.push(match)
  }
  if (chain.length === 1) return best.points
  chain.sort((a, b) => a.to - b.to)
  const totals: number[] = []
  for (const { from, to, points } of chain) {
    let total = points
    for (let i = 0; i < totals.length; i++) {
      const share = (to - Math.max(from, chain[i].to)) / (to - from)
      total = Math.max(total, totals[i] + Math.floor(share * points) - EDIT_COST)
    }
    totals.push(total)
  }
  return totals.reduce((most, total) => Math.max(most, total))
}
