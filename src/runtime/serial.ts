/** Runs steps one at a time, in the order given. A step's failure goes to its own caller alone. */
export class Serial {
  /** Resolves when every step given so far has ended. */
  idle: Promise<unknown> = Promise.resolve()

  run<T>(step: () => T | Promise<T>): Promise<T> {
    const result = this.idle.then(step)
    this.idle = result.catch(ignore)
    return result
  }
}

export function ignore(): void {}
