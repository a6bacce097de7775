/** The least that a disk writes at once. Power loss leaves zeros in those that it had not written yet. */
const SECTOR_BYTES = 512

/** The first sector counts from `start`, since the disk may hold it as it was before the file grew. */
export function hasBlankSector(file: Buffer, start: number, end: number): boolean {
  for (let from = start, to = 0; from < end; from = to) {
    to = from - (from % SECTOR_BYTES) + SECTOR_BYTES
    if (file.subarray(from, to).every((byte) => byte === 0)) return true
  }
  return false
}
