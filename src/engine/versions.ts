import { type Contents, LATEST, type Moment, View } from './view.js'

/** Holds a store's current view. Older views last for as long as snapshots, iterators and jobs hold them. */
export class Versions {
  latest: Moment

  /** Takes over the caller's hold on `view`. */
  constructor(view: View) {
    this.latest = { view, horizon: LATEST }
  }

  get current(): View {
    return this.latest.view
  }

  /** The store as it is now, whatever is written later. Hold its view to keep it. */
  now(): Moment {
    return { view: this.current, horizon: this.current.horizon }
  }

  /** Makes a change visible. It is the caller's job to make it durable. */
  install(changes: Partial<Contents>): void {
    const old = this.current
    this.latest = { view: new View({ ...old.contents, ...changes }, old.cache).hold(), horizon: LATEST }
    old.release()
  }

  close(): void {
    this.current.release()
  }
}
