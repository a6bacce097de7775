import { rmdirSync } from 'node:fs'
import { join } from 'node:path'
import { disk } from '../disk.js'
import { isDraft, LOCK_FOLDER, MANIFEST, MANIFEST_COPY, parseName } from '../layout.js'
import { withLock } from './lock.js'

export async function destroy(folder: string): Promise<void> {
  if (typeof folder !== 'string' || folder === '') {
    throw new TypeError("The first argument 'location' must be a non-empty string")
  }
  if (!disk.list(folder)?.some((name) => [MANIFEST, MANIFEST_COPY, LOCK_FOLDER].includes(name))) return
  await withLock(folder, async () => {
    // The manifest goes first, so that what an interruption leaves is never taken for a sound store.
    const numbered = disk.list(folder)!.filter((name) => parseName(name) || isDraft(name))
    for (const name of [MANIFEST, ...numbered, MANIFEST_COPY]) disk.remove(join(folder, name))
  })
  disk.remove(join(folder, LOCK_FOLDER))
  if (disk.list(folder)?.length === 0) rmdirSync(folder)
}
