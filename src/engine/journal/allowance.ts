// A journal keeps five files open, so hundreds of stores that each had one would use up the process's descriptors. Those
// of one thread keep within a share: past it, the store with the oldest journal is asked to flush, which closes that.
// Journals and memtables take memory too, so where there are many, each store is flushed once, in case it is idle.

const FILES_A_JOURNAL = 5
const SHARE_OF_DESCRIPTORS = 1 / 8
/** So few are allowed without asking the system, which takes milliseconds. */
const ALWAYS_ALLOWED = 16
const MOST_UNTRIED = 16

/** Oldest first. */
const granted = new Set<Allowance>()
/** Those that are their store's first. A store that comes back for another is in use. */
const untried = new Set<Allowance>()
let most: number | undefined

/** Leave to keep one journal open. */
export class Allowance {
  private announceEnd!: () => void
  private readonly ended = new Promise<void>((resolve) => (this.announceEnd = resolve))

  private constructor(private readonly askToEnd: () => void) {}

  /** It waits only for an older allowance, so stores never wait for each other in a circle. */
  static async take(askToEnd: () => void, isStoresFirst: boolean): Promise<Allowance> {
    const allowance = new Allowance(askToEnd)
    granted.add(allowance)
    if (isStoresFirst) untried.add(allowance)
    if (granted.size > ALWAYS_ALLOWED && granted.size > (most ??= mostJournals())) {
      const [oldest] = granted
      await oldest.withdraw()
    } else if (untried.size > MOST_UNTRIED) {
      const [oldest] = untried
      untried.delete(oldest)
      oldest.askToEnd()
    }
    return allowance
  }

  end(): void {
    granted.delete(this)
    untried.delete(this)
    this.announceEnd()
  }

  /** Resolves when its store has given it up. */
  withdraw(): Promise<void> {
    granted.delete(this)
    untried.delete(this)
    this.askToEnd()
    return this.ended
  }
}

function mostJournals(): number {
  const report = process.report as typeof process.report & { excludeNetwork: boolean }
  const { excludeNetwork } = report
  // A report would otherwise look up the host of every socket.
  report.excludeNetwork = true
  const { userLimits } = report.getReport() as { userLimits?: { open_files: { soft: number | 'unlimited' } } }
  report.excludeNetwork = excludeNetwork
  const limit = userLimits?.open_files.soft
  return typeof limit === 'number' ? (limit * SHARE_OF_DESCRIPTORS) / FILES_A_JOURNAL : Infinity
}
