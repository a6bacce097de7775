/**
 * Remembers the first failure of a commit, a flush, a compaction or a manifest change. What is on disk is then
 * uncertain, so the writer takes no more writes, and removes nothing, until the store is opened again.
 */
export class Health {
  failed = false
  private failure: unknown
  private reported = false

  fail(error: unknown): void {
    if (!this.failed) this.failure = error
    this.failed = true
  }

  /** Throws the failure, if there was one, at a caller who will see it. */
  check(): void {
    this.reported = this.failed
    this.throwIfFailed()
  }

  /** The same for background work, where nobody may be looking. */
  throwIfFailed(): void {
    if (this.failed) throw this.failure
  }

  /** Throws a failure that no caller has seen. */
  checkUnreported(): void {
    if (!this.reported) this.check()
  }
}
