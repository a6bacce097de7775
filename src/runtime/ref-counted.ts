/** Something that lasts for as long as any holder does. */
export abstract class RefCounted {
  private holders = 0

  hold(): this {
    this.holders++
    return this
  }

  release(): void {
    if (--this.holders === 0) this.dispose()
  }

  protected abstract dispose(): void
}

/** Holds something until `work` ends. */
export async function holding<Held extends Pick<RefCounted, 'release'> & { hold(): unknown }, T>(
  held: Held,
  work: (held: Held) => Promise<T>,
): Promise<T> {
  held.hold()
  try {
    return await work(held)
  } finally {
    held.release()
  }
}
