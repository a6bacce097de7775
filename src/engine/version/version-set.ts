import { type Contents, Version } from './version.js'

/** Holds a store's current version. Older ones last for as long as snapshots, iterators and jobs hold them. */
export class VersionSet {
  current: Version

  /** Takes over the caller's hold on `version`. */
  constructor(version: Version) {
    this.current = version
  }

  /** Makes a change visible. It is the caller's job to make it durable. */
  install(changes: Partial<Contents>): void {
    const old = this.current
    this.current = new Version({ ...old.contents, ...changes }, old.cache).hold()
    old.release()
  }

  close(): void {
    this.current.release()
  }
}
