import assert from 'node:assert/strict'
import { run } from './programs.js'

/** Drops these files, and all in these folders, from the system's page cache. It needs no privileges. */
export async function evict(...paths: string[]): Promise<void> {
  const files = (await run(['find', ...paths, '-type', 'f', '-print0'])).split('\0').slice(0, -1)
  // Only clean pages can be dropped, hence the sync.
  for (const file of files) await run(['dd', `of=${file}`, 'count=0', 'oflag=nocache', 'conv=notrunc,fdatasync'])
  const resident = await run(['fincore', '--noheadings', '--raw', '--output', 'PAGES', ...files])
  const kept = files.filter((_, i) => resident.split('\n')[i] !== '0')
  assert.ok(kept.length === 0, `still in the page cache, as a file is that lies in memory or is mapped: ${kept[0]}`)
}
