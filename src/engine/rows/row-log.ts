// Rows in the order written, as a write batch, a journal record and a memtable all hold them: a header of three
// little-endian 32-bit words (tag, key length, value length), then the key, then the value.
export const ROW_HEADER = 12

export function writeRowHeader(view: DataView, row: number, tag: number, keyLength: number, valueLength: number): void {
  view.setInt32(row, tag, true)
  view.setInt32(row + 4, keyLength, true)
  view.setInt32(row + 8, valueLength, true)
}

export function tagAt(view: DataView, row: number): number {
  return view.getInt32(row, true)
}

export function keyEndAt(view: DataView, row: number): number {
  return row + ROW_HEADER + view.getInt32(row + 4, true)
}

export function rowEndAt(view: DataView, row: number): number {
  return keyEndAt(view, row) + view.getInt32(row + 8, true)
}
