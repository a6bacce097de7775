import type { KmerStats, StoreStats, TopicStats } from '../../../src/index.js'
import { runJob } from '../job.js'
import { holdsTopics, withTopics } from '../open.js'
import { withLevel } from '../open-level.js'
import type { ResourceFlags } from '../options.js'
import { print, saverFor } from '../output.js'

type Report = Omit<StoreStats, 'activity'> & Pick<KmerStats, 'shard'> & Partial<TopicStats>

export async function stats(location: string, flags: ResourceFlags & { json?: boolean; plot?: string }): Promise<void> {
  const { json, plot } = flags
  const savePlot = plot === undefined ? undefined : await saverFor(plot, location)
  const { activity: _, ...report } = await withLevel(location, 'read', flags, async (db) => {
    await savePlot?.(await db.plotModels())
    return runJob<StoreStats>((job) => db.stats(job))
  })
  // The filters that matter in a store of topics are the classifier's, not those of its tables.
  if (holdsTopics(location)) Object.assign(report, await withTopics(location, 'read', {}, (topics) => topics.stats()))
  await print(json ? `${JSON.stringify(report, undefined, 2)}\n` : asText(report))
}

function asText({ classes, tables, shard, topics = [], ...figures }: Report): string {
  const sections = [
    Object.entries(figures).map(([name, value]) => [name, value]),
    [
      ['shard', 'from', 'to'],
      ...(shard ? [[`${shard.index}/${shard.count}`, shard.from ?? '-', shard.to ?? '-']] : []),
    ],
    [['topic', 'documents'], ...topics.map(({ name, documents }) => [name, documents])],
    [['class', 'rows'], ...classes.map(({ name, rows }) => [name, rows])],
    [
      ['table', 'run', 'rows', 'leaves', 'bytes', 'filterBytes', 'model', 'cost'],
      ...tables.map(({ file, run, rows, leaves, bytes, filterBytes, model }) => {
        return [file, run, rows, leaves, bytes, filterBytes, model.kind, model.cost.toFixed(2)]
      }),
    ],
  ]
  return sections
    .filter((rows) => rows.length > 1)
    .map(aligned)
    .join('\n')
}

function aligned(rows: (string | number)[][]): string {
  const widths = rows[0].map((_, column) =>
    rows.reduce((widest, row) => Math.max(widest, String(row[column]).length), 0),
  )
  const padded = rows.map((row) => row.map((cell, column) => String(cell).padEnd(widths[column])))
  return padded.map((cells) => `${cells.join('  ').trimEnd()}\n`).join('')
}
