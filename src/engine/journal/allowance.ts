// A journal keeps five files open, so hundreds of stores that each had one would use up the process's descriptors. Those
// of one thread keep within a share: past it, the store with the oldest journal is asked to flush, which closes that.

const FILES_A_JOURNAL = 5
const SHARE_OF_DESCRIPTORS = 1 / 8
/** So few are allowed without asking the system, which takes milliseconds. */
const ALWAYS_ALLOWED = 16

/** Oldest first. */
const granted = new Set<Allowance>()
let most: number | undefined

/** Leave to keep one journal open. */
export class Allowance {
  private announceEnd!: () => void
  private readonly ended = new Promise<void>((resolve) => (this.announceEnd = resolve))

  private constructor(private readonly askToEnd: () => void) {}

  /** It waits only for an older allowance, so stores never wait for each other in a circle. */
  static async take(askToEnd: () => void): Promise<Allowance> {
    const allowance = new Allowance(askToEnd)
    granted.add(allowance)
    if (granted.size > ALWAYS_ALLOWED && granted.size > (most ??= mostJournals())) {
      const [oldest] = granted
      await oldest.withdraw()
    }
    return allowance
  }

  end(): void {
    granted.delete(this)
    this.announceEnd()
  }

  /** Resolves when its store has given it up. */
  withdraw(): Promise<void> {
    granted.delete(this)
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
