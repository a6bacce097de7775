/** The first place from `low` that holds this value or a higher one, in a rising list; `high` if none before it does. */
export function firstAtLeast(list: ArrayLike<number>, value: number, low = 0, high = list.length): number {
  while (low < high) {
    const middle = (low + high) >> 1
    if (list[middle] < value) low = middle + 1
    else high = middle
  }
  return low
}

/** The last place in a rising list whose value is at most `value`. The first must be. */
export function lastAtMost(values: ArrayLike<number>, value: number): number {
  let low = 0
  for (let span = values.length; span > 1; span -= span >> 1) low += (span >> 1) * +(values[low + (span >> 1)] <= value)
  return low
}
