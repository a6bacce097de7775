import { type Damage, LearnedLevel, type VerifyError, type VerifyReport } from '../../../src/index.js'
import { runJob } from '../job.js'
import { holdsTopics, withTopics } from '../open.js'
import { withLevel } from '../open-level.js'
import type { ResourceFlags } from '../options.js'
import { oneLine, print } from '../output.js'

/** Keys can be far longer than anyone would read. `--json` has them whole. */
const SHOWN_KEY_BYTES = 64

export function compact(location: string, flags: ResourceFlags): Promise<void> {
  if (holdsTopics(location)) return withTopics(location, 'write', flags, (db) => runJob((job) => db.compact(job)))
  return withLevel(location, 'write', flags, (db) => runJob((job) => db.compact(job)))
}

export function backup(location: string, to: string, flags: ResourceFlags): Promise<void> {
  return withLevel(location, 'read', flags, (db) => runJob((job) => db.backup(to, job)))
}

export function remove(location: string, name: string, flags: ResourceFlags): Promise<void> {
  if (holdsTopics(location)) return withTopics(location, 'write', flags, (topics) => topics.remove(name))
  return withLevel(location, 'write', flags, (db) => db.removeClass(name))
}

export async function importLevel(location: string, source: string, flags: ResourceFlags): Promise<void> {
  await withLevel(location, 'create', flags, (db) => runJob((job) => db.import(source, job)))
}

export async function exportLevel(location: string, target: string, flags: ResourceFlags): Promise<void> {
  await withLevel(location, 'read', flags, (db) => runJob((job) => db.export(target, job)))
}

export async function verify(
  location: string,
  { threads, memory, repair, json }: ResourceFlags & { repair?: boolean; json?: boolean },
): Promise<void> {
  const show = (report: VerifyReport): Promise<void> => print(json ? asJson(report) : asText(report))
  try {
    await show(await runJob((job) => LearnedLevel.verify(location, { ...job, threads, memory, repair })))
  } catch (error) {
    const { report } = error as Partial<VerifyError>
    if (report) await show(report)
    throw error
  }
}

function asText({ tables, rows, journalRecords, damage }: VerifyReport): string {
  if (damage.length > 0) return damage.flatMap(linesOf).join('\n') + '\n'
  const unflushed = journalRecords > 0 ? `, ${counted(journalRecords, 'journal record')}` : ''
  return `sound: ${counted(tables, 'table')}, ${counted(rows, 'row')}${unflushed}\n`
}

function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`
}

function linesOf({ problem, outcome, lost, lostKeys = [], lostRegions = [] }: Damage): string[] {
  return [
    problem,
    ...(outcome ? [`  ${lost ? 'LOST' : 'nothing lost'}: ${outcome}`] : []),
    ...lostKeys.map(({ first, last }) => `  affected keys: ${shown(first)} to ${shown(last)}`),
    ...lostRegions.map(({ class: name, sequence, start, end }) =>
      sequence === undefined
        ? `  lost from ${name}: the coordinates ${start} to ${end - 1}`
        : `  lost from ${name}: ${sequence}:${start + 1}-${end}`,
    ),
  ].map(oneLine)
}

function shown(key: Uint8Array): string {
  const head = Buffer.from(key.subarray(0, SHOWN_KEY_BYTES))
  const isText = head.every((byte) => byte >= 0x20 && byte < 0x7f)
  return (isText ? JSON.stringify(head.toString()) : `0x${hex(head)}`) + (head.length < key.length ? '...' : '')
}

function asJson(report: VerifyReport): string {
  return `${JSON.stringify(report, (_, value: unknown) => (value instanceof Uint8Array ? hex(value) : value))}\n`
}

function hex(bytes: Uint8Array): string {
  return Buffer.from(bytes).toString('hex')
}
