import type { KeyRange } from '../rows/key-range.js'
import type { Rows } from '../rows/rows.js'
import type { LeafCache } from '../table/leaf-cache.js'
import type { Run } from '../table/run.js'
import { returnBatch, Route, type RowSource } from './cursor.js'
import { RunSource } from './run-source.js'

/** The rows of a run that has cleared ranges. Each stretch between those is sought when its turn comes. */
export class UnclearedSource implements RowSource {
  private readonly stretches: Iterator<KeyRange>
  private current: { route: Route; source: RunSource } | undefined = undefined

  constructor(
    private readonly run: Run,
    private readonly cache: LeafCache,
    private readonly whole: Route,
  ) {
    this.stretches = run.cleared!.gapsIn(whole.range, whole.reverse)
  }

  read(out: Rows, count: number): void {
    while (out.count === 0 && (this.current ?? this.enterStretch())) {
      const { route, source } = this.current!
      source.read(out, count)
      if (!route.cutAtLimit(out) && out.count > 0) return
      returnBatch(route.batch)
      this.current = undefined
    }
  }

  /** Returns false if there is none left. */
  private enterStretch(): boolean {
    const stretch = this.stretches.next()
    if (stretch.done) return false
    const route = new Route(stretch.value, this.whole.reverse, this.whole.withValues)
    this.current = { route, source: new RunSource(this.run, this.cache, route) }
    return true
  }
}
