import { AbstractSnapshot } from 'abstract-level'
import type { Moment } from '../view.js'

/** abstract-level's types leave out the constructor's argument. */
const Base = AbstractSnapshot as new (options: object) => AbstractSnapshot

export class Snapshot extends Base {
  readonly moment: Moment

  /** Takes over the caller's hold on the moment's view. */
  constructor(moment: Moment, options: object) {
    super(options)
    this.moment = moment
  }

  protected async _close(): Promise<void> {
    this.moment.view.release()
  }
}
