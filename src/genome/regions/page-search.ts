// Tries a pattern at 32 places at once. A page becomes planes of a bit for each base, set where the base is not one that
// some code allows. Shifted by the code's place in the pattern, a plane's word is a mismatch for each of 32 starts.
import { task } from '../../runtime/task.js'
import { PackedPage, PAGE_BASES, PAGE_OVERLAP } from '../packed/page.js'

/** Mismatches are counted in five bits. */
export const MAX_MISMATCHES = 31

const LANES = 32
const PLANE_WORDS = (PAGE_BASES + PAGE_OVERLAP) / LANES + 1
const MASK_COUNT = 16

export interface SearchSetup {
  /** The masks of each pattern on each strand. */
  probes: Uint8Array[]
  mismatches: number
}

/** `length` is without the overlap. */
export interface SearchedPage {
  stored: Uint8Array
  length: number
}

/** For each page, in order, `offset * probes.length + probe` wherever a probe's first `PAGE_OVERLAP` codes match. */
export type Candidates = Float64Array[]

class PageSearch {
  private readonly planes = new Int32Array(MASK_COUNT * PLANE_WORDS)
  private readonly known = new Int32Array(PLANE_WORDS)
  private readonly highs = new Int32Array(PLANE_WORDS)
  private readonly lows = new Int32Array(PLANE_WORDS)
  private readonly usedMasks: number[]
  /** For each probe: a pair for each code, of its word in `planes` and its shift. */
  private readonly steps: Int32Array[]
  private found: number[] = []

  constructor(private readonly setup: SearchSetup) {
    const heads = setup.probes.map((masks) => Array.from(masks.subarray(0, PAGE_OVERLAP)))
    this.usedMasks = [...new Set(heads.flat())]
    this.steps = heads.map((masks) => {
      // The codes that allow the fewest bases come first, and so end most tries sooner.
      const places = [...masks.keys()].sort((a, b) => basesAllowed(masks[a]) - basesAllowed(masks[b]))
      return Int32Array.from(places.flatMap((place) => [masks[place] * PLANE_WORDS + (place >> 5), place & 31]))
    })
  }

  search({ stored, length }: SearchedPage): Float64Array {
    const page = new PackedPage(stored)
    this.found = []
    if (page.stretches.length > 0) {
      this.load(page)
      for (let probe = 0; probe < this.steps.length; probe++) this.tryProbe(probe, length)
    }
    return Float64Array.from(this.found).sort()
  }

  private load({ view, stretches }: PackedPage): void {
    const { known, highs, lows } = this
    const words = Math.ceil(stretches[stretches.length - 1] / LANES)
    for (let word = 0; word < words; word++) {
      const first = view.getInt32(8 * word)
      const second = 8 * word + 8 <= view.byteLength ? view.getInt32(8 * word + 4) : 0
      highs[word] = (evenBits(first >>> 1) << 16) | evenBits(second >>> 1)
      lows[word] = (evenBits(first) << 16) | evenBits(second)
    }
    known.fill(0)
    for (let i = 0; i < stretches.length; i += 2) setLanes(known, stretches[i], stretches[i + 1])
    for (const mask of this.usedMasks) this.fillPlane(mask)
  }

  private fillPlane(mask: number): void {
    const { planes, known, highs, lows } = this
    const [a, c, g, t] = [0, 1, 2, 3].map((base) => -((mask >> base) & 1))
    for (let word = 0, at = mask * PLANE_WORDS; word < PLANE_WORDS; word++, at++) {
      const high = highs[word]
      const low = lows[word]
      planes[at] = ~(known[word] & ((~high & ((~low & a) | (low & c))) | (high & ((~low & g) | (low & t)))))
    }
  }

  /** Each lane's counter starts so high that one mismatch too many overflows it. */
  private tryProbe(probe: number, length: number): void {
    const { planes } = this
    const steps = this.steps[probe]
    const start = MAX_MISMATCHES - this.setup.mismatches
    // Nearly every try has failed after so many codes. Asking sooner would be a coin toss, and cost more than they do.
    const unasked = 2 * (5 + 2 * this.setup.mismatches)
    const words = Math.ceil(length / LANES) | 0
    for (let word = 0; word < words; word++) {
      if (start === MAX_MISMATCHES && (word = nextExactWord(planes, steps, word, words)) === words) return
      let ones = -(start & 1)
      let twos = -((start >> 1) & 1)
      let fours = -((start >> 2) & 1)
      let eights = -((start >> 3) & 1)
      let sixteens = -(start >> 4)
      let failed = 0
      for (let step = 0; step < steps.length && (step < unasked || failed !== -1); step += 2) {
        let carry = mismatchesAt(planes, steps[step] + word, steps[step + 1])
        carry &= ~(ones ^= carry)
        carry &= ~(twos ^= carry)
        carry &= ~(fours ^= carry)
        carry &= ~(eights ^= carry)
        failed |= carry & ~(sixteens ^= carry)
      }
      if (failed !== -1) this.keep(~failed, word * LANES, length, probe)
    }
  }

  private keep(lanes: number, first: number, length: number, probe: number): void {
    for (; lanes !== 0; lanes ^= 0x80000000 >>> Math.clz32(lanes)) {
      const offset = first + Math.clz32(lanes)
      if (offset < length) this.found.push(offset * this.steps.length + probe)
    }
  }
}

const mismatchesAt = (planes: Int32Array, at: number, shift: number): number =>
  (planes[at] << shift) | ((planes[(at + 1) | 0] >>> 1) >>> (31 - shift))

/** The next word in which some lane matches a probe's first six codes, or `end`. A loop over them takes three times as long. */
function nextExactWord(planes: Int32Array, steps: Int32Array, word: number, end: number): number {
  const a = steps[0],
    aShift = steps[1],
    b = steps[2],
    bShift = steps[3],
    c = steps[4],
    cShift = steps[5]
  const d = steps[6],
    dShift = steps[7],
    e = steps[8],
    eShift = steps[9],
    f = steps[10],
    fShift = steps[11]
  for (; word < end; word++) {
    const failed =
      mismatchesAt(planes, (a + word) | 0, aShift) |
      mismatchesAt(planes, (b + word) | 0, bShift) |
      mismatchesAt(planes, (c + word) | 0, cShift) |
      mismatchesAt(planes, (d + word) | 0, dShift) |
      mismatchesAt(planes, (e + word) | 0, eShift) |
      mismatchesAt(planes, (f + word) | 0, fShift)
    if (failed !== -1) break
  }
  return word
}

function basesAllowed(mask: number): number {
  return (mask & 1) + ((mask >> 1) & 1) + ((mask >> 2) & 1) + (mask >> 3)
}

/** Bits 0, 2, 4 and so on, closed up. */
function evenBits(word: number): number {
  word &= 0x55555555
  word = (word | (word >> 1)) & 0x33333333
  word = (word | (word >> 2)) & 0x0f0f0f0f
  word = (word | (word >> 4)) & 0x00ff00ff
  return (word | (word >> 8)) & 0xffff
}

/** The first lane is a word's highest bit. */
function setLanes(plane: Int32Array, from: number, to: number): void {
  for (let word = from >> 5; word * LANES < to; word++) {
    const skipped = Math.max(0, from - word * LANES)
    const unused = Math.max(0, (word + 1) * LANES - to)
    plane[word] |= (-1 >>> skipped) & (-1 << unused)
  }
}

function startSearching(setup: SearchSetup): (pages: SearchedPage[]) => Candidates {
  const search = new PageSearch(setup)
  return (pages) => pages.map((page) => search.search(page))
}

export const searchTask = task(import.meta.url, startSearching)
