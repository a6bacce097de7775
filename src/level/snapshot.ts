import { AbstractSnapshot } from 'abstract-level'
import type { Snapshot } from '../engine/index.js'

/** abstract-level's types leave out the constructor's argument. */
const Base = AbstractSnapshot as new (options: object) => AbstractSnapshot

/** What `db.snapshot()` returns. */
export class ExplicitSnapshot extends Base {
  readonly held: Snapshot

  constructor(snapshot: Snapshot, options: object) {
    super(options)
    this.held = snapshot.hold()
  }

  protected async _close(): Promise<void> {
    this.held.release()
  }
}
