import { MissingProgram } from './programs.js'
import { describe } from './report.js'
import type { Figure, Finish, Race, RaceTargets, Row } from './results.js'
import { median, type Timing } from './timing.js'

export interface Settings {
  rounds: number
  threads: number
  /** Shrinks the inputs, for trying a suite out. */
  scale: number
  /** Picks rows by name. */
  rows?: RegExp
}

/** Prepares, times with `timeCall` or `timeCommand`, and cleans up. It is called once a round. */
export type Contender = () => Promise<Timing>
export type Contenders = { ours: Contender } & Record<string, Contender>

export interface RaceOptions extends RaceTargets {
  /** How many operations a contender does, to report the time of one. */
  operations?: number
  /** Multiplies the rounds, for work so short that its time is noisy. */
  repeat?: number
}

export type Suite = (bench: Bench) => Promise<void>

/** What a suite measures with. A row that fails is reported and left out, and the suite goes on. */
export class Bench {
  readonly rows: Row[] = []
  readonly failures: string[] = []
  readonly threads: number
  readonly scale: number
  readonly #settings: Settings
  readonly #print: (line: string) => void

  constructor(settings: Settings, print: (line: string) => void) {
    this.threads = settings.threads
    this.scale = settings.scale
    this.#settings = settings
    this.#print = print
  }

  scaled(count: number): number {
    return Math.ceil(count * this.scale)
  }

  /** Runs the contenders in turn, round after round, so that a change in the machine's speed touches all alike. */
  async race(name: string, contenders: Contenders, options: RaceOptions = {}): Promise<void> {
    const { operations = 1, repeat = 1, ...targets } = options
    const { rounds } = this.#settings
    await this.#row(name, async () => {
      const timings = new Map(Object.keys(contenders).map((who) => [who, [] as Timing[]]))
      for (let round = 0; round < rounds * repeat; round++) {
        for (const [who, taken] of timings) {
          try {
            const timing = await contenders[who]()
            taken.push({ ...timing, seconds: timing.seconds / (timing.operations ?? operations) })
          } catch (cause) {
            if (who === 'ours' || !(cause instanceof MissingProgram)) throw new Error(`${who} failed`, { cause })
            this.#print(`${name}: ${cause.message}`)
            timings.delete(who)
          }
        }
      }
      return { kind: 'race', name, rounds, ...targets, ...summarise(timings) }
    })
  }

  /** The results of a measurement that is made once a round, for a figure that varies from run to run. */
  async repeated<T>(measure: () => Promise<T>): Promise<T[]> {
    const results: T[] = []
    for (let round = 0; round < this.#settings.rounds; round++) results.push(await measure())
    return results
  }

  async median(measure: () => Promise<number>): Promise<number> {
    return median(await this.repeated(measure))
  }

  async figure(name: string, measure: () => Promise<Omit<Figure, 'kind' | 'name'>>): Promise<void> {
    await this.#row(name, async () => ({ kind: 'figure', name, ...(await measure()) }))
  }

  /** The first row of cells is the header. */
  async table(name: string, measure: () => Promise<string[][]>): Promise<void> {
    await this.#row(name, async () => ({ kind: 'table', name, cells: await measure() }))
  }

  async #row(name: string, measure: () => Promise<Row>): Promise<void> {
    if (this.#settings.rows?.test(name) === false) return
    try {
      const row = await measure()
      this.rows.push(row)
      this.#print(describe(row))
    } catch (error) {
      this.failures.push(name)
      this.#print(`FAILED ${name}: ${causes(error)}`)
    }
  }
}

function summarise(timings: Map<string, Timing[]>): Pick<Race, 'ours' | 'others'> {
  const finish = (taken: Timing[]): Finish => ({
    seconds: median(taken.map(({ seconds }) => seconds)),
    peakBytes: median(taken.map(({ peakBytes }) => peakBytes ?? 0)) || undefined,
  })
  const ours = timings.get('ours')!
  const others: Race['others'] = {}
  for (const [who, taken] of timings) {
    const speedup = median(taken.map(({ seconds }, round) => seconds / ours[round].seconds))
    if (who !== 'ours') others[who] = { ...finish(taken), speedup }
  }
  return { ours: finish(ours), others }
}

function causes(error: unknown): string {
  const { message, cause } = error as Error
  return cause === undefined ? message : `${message}: ${causes(cause)}`
}
