import { writeFileSync } from 'node:fs'
import { scratchPath } from './scratch.js'

export function fileOf(contents, name = 'input.fa') {
  const path = scratchPath(name)
  writeFileSync(path, contents)
  return path
}

/** A plain line-by-line reader of valid FASTA and FASTQ. In its sequences U is T and whatever is not ACGT is N. */
export function referenceRecords(text, minQuality = 0) {
  const lines = text.replaceAll('\ufeff', '').split(/[\r\n]/)
  const records = []
  const isComment = (line) => /^[#;]/.test(line)
  for (let at = 0; at < lines.length;) {
    const title = lines[at++]
    if (title.trim() === '' || isComment(title)) continue
    const stop = title[0] === '>' ? '>' : '+'
    let bases = ''
    for (; at < lines.length && lines[at][0] !== stop; at++) if (!isComment(lines[at])) bases += lines[at]
    bases = bases.replace(/\s/g, '').toUpperCase().replaceAll('U', 'T')
    let quality = ''
    if (stop === '+') for (at++; quality.length < bases.length; at++) quality += lines[at]
    const sequence = bases.replace(/./g, (base, i) =>
      'ACGT'.includes(base) && !(quality.charCodeAt(i) - 33 < minQuality) ? base : 'N',
    )
    records.push({ name: title.slice(1).trim().split(/\s/)[0] || String(records.length + 1), sequence })
  }
  return records
}
