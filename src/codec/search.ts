/** The first place from `low` that holds this value or a higher one, in a rising list; `high` if none before it does. */
export function firstAtLeast(list: ArrayLike<number>, value: number, low = 0, high = list.length): number {
  while (low < high) {
    const middle = (low + high) >> 1
    if (list[middle] < value) low = middle + 1
    else high = middle
  }
  return low
}
