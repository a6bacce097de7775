import { hasCode } from '../errors.js'
import { existingManifest, filesIn, openView } from './manifest.js'
import type { Cache } from './table/cache.js'
import { type Contents, LATEST, type Moment, View } from './view.js'

/** A reader keeps this many attachments open, the newest ones, in case a writer replaces them. */
const OPEN_ATTACHMENTS = 32

/** Holds a store's current view. Older views last for as long as snapshots, iterators and jobs hold them. */
export class Versions {
  latest: Moment

  /** Takes over the caller's hold on `view`. */
  constructor(view: View) {
    this.latest = { view, horizon: LATEST }
  }

  /** Opens a store without locking it. A writer may remove a file in between, and then there is a newer manifest. */
  static openForReading(folder: string, cache: Cache): Versions {
    for (let previous = ''; ;) {
      const stored = existingManifest(folder)
      let view: View | undefined
      try {
        view = openView(folder, stored, cache)
        for (const attachment of view.attachments.slice(-OPEN_ATTACHMENTS)) attachment.keepOpen()
        return new Versions(view)
      } catch (error) {
        view?.release()
        if (!hasCode(error, 'ENOENT') || previous === filesIn(stored).join()) throw error
        previous = filesIn(stored).join()
      }
    }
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
