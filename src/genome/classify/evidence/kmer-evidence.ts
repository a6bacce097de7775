// Evidence from rows: a fixed choice of a read's k-mers is looked up, and each votes for the classes that hold it.
import { classOf, type Parts, PUT, type RowFilter, Rows, type Snapshot } from '../../../engine/index.js'
import { settingsOf } from '../../index/settings.js'
import { Extents } from '../../packed/extents.js'
import { deleteFilter } from '../../packed/stamps.js'
import type { ClassSet } from '../class-set.js'
import { KmerSamples } from './kmer-samples.js'
import type { ReadGroup } from './read-group.js'
import { complexBases } from './simple-repeats.js'
import { Votes } from './votes.js'

/** Shorter k-mers match by chance so often that only an unbroken run of them says anything. */
const MIN_TRUSTED_K = 20
/** The second look at a read takes every third k-mer, so finds any match of k + 2 bases. */
const DENSE_STEP = 3
/** A run of overlapping k-mers counts if it has this many bases outside simple repeats. */
const LEAST_RUN_BASES = 25
/** The runs need this many, and the square root of the read's length: longer reads meet more by chance. */
const LEAST_BASES = 15
/** Any sequence has a few bases that pass for a simple repeat. */
const SPARE_BASES = 3

export class KmerEvidence {
  private readonly samples: KmerSamples
  private readonly votes: Votes
  private readonly withoutSpentDeletes: RowFilter | undefined
  private readonly writes = new Rows()

  constructor(
    private readonly snapshot: Snapshot,
    private readonly group: ReadGroup,
    private readonly chosen: ClassSet,
  ) {
    this.samples = new KmerSamples(snapshot, group, chosen)
    this.votes = new Votes(chosen.limit)
    this.withoutSpentDeletes = settingsOf(snapshot.schema).packed ? deleteFilter(Extents.of(snapshot)) : undefined
  }

  /** Fills in the findings of some reads of the group. */
  weigh(reads: number[]): void {
    const { k } = this.group.strands
    // The first look takes k-mers half a k apart, so that every base lies in one or two.
    if (k < MIN_TRUSTED_K) this.weighEvery(1, this.weighAndConfirm(Math.max(1, k >> 1), reads))
    else this.weighEvery(DENSE_STEP, this.weighEvery(k >> 1, reads))
  }

  /** In a store that has packed sequence: for each read, whether rows or writes say anything of its k-mers. */
  areWritten(reads: number[]): boolean[] {
    this.samples.choose(DENSE_STEP, reads)
    const { keys, keysEach, firsts } = this.samples
    const written = new Uint8Array(keys.count)
    this.snapshot.findMany(keys, this.snapshot.classes.all, 0, (key, parts) => {
      written[key] = +this.outlivesCompaction(parts)
    })
    return reads.map((_, n) => written.subarray(keysEach * firsts[n], keysEach * firsts[n + 1]).includes(1))
  }

  /** A delete that has nothing left to hide is ignored, so that it makes no difference when compaction drops it. */
  private outlivesCompaction({ tags, values }: Parts): boolean {
    const { writes } = this
    for (let part = 0; part < values.count; part++) if (this.chosen.has(classOf(tags[part]))) return true
    if (tags[0] !== PUT) return false
    writes.clear()
    writes.values.data.append(values.data, 0, values.starts[1])
    writes.endRow(tags[0])
    return this.withoutSpentDeletes!(writes, false).count > 0
  }

  /** Returns the reads that it finds no class for. */
  private weighEvery(step: number, reads: number[]): number[] {
    const { samples, group } = this
    samples.choose(step, reads)
    samples.lookUp()
    return reads.filter((read, n) => {
      const finding = group.findings[read]
      if (this.elect(read, n) && (finding.score === 1 || this.hasRuns(read, n))) return false
      finding.classes.clear()
      return true
    })
  }

  /**
   * For short k-mers. The samples choose the classes, and the k-mers between some of them must then show that their
   * runs are unbroken. Returns the reads that it leaves in doubt.
   */
  private weighAndConfirm(step: number, reads: number[]): number[] {
    const { samples, group } = this
    // Any run that counts then has a sample in it, so a read with no votes is in no doubt.
    samples.choose(Math.min(step, LEAST_RUN_BASES + 1 - group.strands.k), reads)
    samples.lookUp()
    const stretches = reads.map((read, n) => {
      const bounds: number[] = []
      return this.elect(read, n) && this.hasRuns(read, n, bounds) ? bounds : []
    })
    samples.chooseAllOf(stretches)
    samples.lookUp()
    return reads.filter((read, n) => group.findings[read].classes.usedCount > 0 && !this.hasRuns(read, n))
  }

  /** Gives the `n`th read of the samples the classes that hold most of them, and returns whether there are any. */
  private elect(read: number, n: number): boolean {
    const { samples, votes } = this
    const { firsts } = samples
    const finding = this.group.findings[read]
    for (let sample = firsts[n]; sample < firsts[n + 1]; sample++) {
      const holders = samples.holdersOf(sample)
      if (holders.usedCount > 0) votes.add(holders)
    }
    const most = votes.takeLeaders(finding.classes)
    finding.score = most > 0 ? most / (firsts[n + 1] - firsts[n]) : 0
    return most > 0
  }

  /** Whether its classes hold enough of the read in runs. `bounds` gets the start and end of as much of each as that took. */
  private hasRuns(read: number, n: number, bounds?: number[]): boolean {
    const { group, samples } = this
    const { strands } = group
    const { windows, firsts, step } = samples
    const { classes } = group.findings[read]
    const end = firsts[n + 1]
    let lacking = LEAST_BASES + Math.ceil(Math.sqrt(group.basesOf(read)))
    for (let sample = firsts[n]; sample < end && lacking > 0; sample++) {
      if (!samples.holdersOf(sample).meets(classes)) continue
      const from = windows[sample]
      while (
        sample + 1 < end &&
        windows[sample + 1] <= windows[sample] + step &&
        samples.holdersOf(sample + 1).meets(classes)
      )
        sample++
      const to = windows[sample] + strands.k
      const wanted = Math.max(LEAST_RUN_BASES, lacking)
      const complex = complexBases(strands, from, to, wanted)
      if (complex < LEAST_RUN_BASES) continue
      bounds?.push(from, Math.min(to, from + wanted + SPARE_BASES))
      lacking -= complex
    }
    return lacking <= 0
  }
}
