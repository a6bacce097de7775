import { crc32, deflateRawSync } from 'node:zlib'

function bgzipBlock(data) {
  const deflated = deflateRawSync(data)
  const header = Buffer.from('1f8b08040000000000ff0600424302000000', 'hex')
  const trailer = Buffer.alloc(8)
  header.writeUInt16LE(header.length + deflated.length + trailer.length - 1, 16)
  trailer.writeUInt32LE(crc32(data), 0)
  trailer.writeUInt32LE(data.length, 4)
  return Buffer.concat([header, deflated, trailer])
}

/** The blocks of a bgzip file. The last is the empty one that marks its end. */
export function bgzipBlocks(text, blockBytes = 60_000) {
  const data = Buffer.from(text)
  const blocks = []
  for (let at = 0; at < data.length; at += blockBytes) blocks.push(bgzipBlock(data.subarray(at, at + blockBytes)))
  return [...blocks, bgzipBlock(Buffer.from(''))]
}

/** bgzip as Illumina's bcl2fastq writes it, with no empty last block. */
export function bgzipWithoutEnd(text, blockBytes?) {
  return Buffer.concat(bgzipBlocks(text, blockBytes).slice(0, -1))
}
