// Stands in the two seams, `disk` and `Journal`, to fail any step and to say what power loss would leave.
import fs from 'node:fs'
import { join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { disk, ioError } from '../../../src/engine/fs/disk.js'
import { LOCK_FOLDER } from '../../../src/engine/fs/file-names.js'
import { Journal } from '../../../src/engine/journal/journal.js'
import { logOf } from '../../../src/engine/journal/journal-reader.js'
import { scratchPath } from '../../support/scratch.js'

export const FAULT = 'simulated fault'
const SECTOR = 512

/** Only stores with `threads: 0` feel it. Call `remove` when done. */
export class SimulatedDisk {
  /** The folder that it watches. */
  root = scratchPath('disk')
  steps = 0
  /** Slow flushes let writes run ahead of them. */
  tableSyncMilliseconds = 0
  /** Called before each step that changes the disk. If it returns true, the step fails. */
  beforeStep = (_number) => false
  /** By inode. Each is held open, so that it outlives its name and its number is not used again. */
  #nodes = new Map()
  #originals = []

  constructor() {
    fs.mkdirSync(this.root)
    for (const name of ['create', 'rename', 'remove', 'makeFolder']) this.#intercept(disk, name)
    this.#intercept(disk, 'link', { refuses: true })
    this.#intercept(disk, 'write', {
      torn: (write, file, bytes, at, length = bytes.length) => write(file, bytes, at, length >> 1),
    })
    this.#intercept(disk, 'sync', { run: (_, file) => this.#syncFile(file.path), later: true })
    this.#intercept(disk, 'syncFolder', { run: async (_, path) => this.#sync(path), later: true })
    this.#intercept(Journal, 'create', { later: true })
    const synced = (journal) => this.#sync(logOf(journal.path))
    this.#intercept(Journal.prototype, 'put', {
      later: true,
      async run(put, sequence, record, sync) {
        await put(sequence, record, sync)
        if (sync) synced(this)
      },
      async torn(put, sequence, record) {
        await put(sequence, record, false)
        fs.truncateSync(logOf(this.path), fs.statSync(logOf(this.path)).size - (record.length >> 1))
      },
    })
  }

  /**
   * What power loss could leave, as pairs of a path and its bytes (none for a folder). For each unsynced name or removal,
   * and each file's unsynced bytes, `survival` says how much reached the disk, from 0 to 1.
   */
  image(survival, node = this.#nodeAt(this.root), path = '') {
    if (!node.isFolder) {
      const now = contents(node)
      const unsynced = Math.floor(survival('bytes') * Math.max(0, now.length - node.synced.length))
      if (unsynced === 0) return [[path, node.synced]]
      // A file may also have its whole length, but for a sector that was never written.
      const kept = node.synced.length + unsynced
      const sector = Math.max(node.synced.length, kept - (kept % SECTOR))
      const sectorEnd = Math.min(now.length, kept - (kept % SECTOR) + SECTOR)
      return [[path, survival('sector') < 0.5 ? now.subarray(0, kept) : now.fill(0, sector, sectorEnd)]]
    }
    const now = this.#entries(node)
    const children = [...new Set<string>([...node.synced.keys(), ...now.keys()])].sort().flatMap((name) => {
      const child = (survival(now.has(name) ? 'name' : 'removal') < 0.5 ? node.synced : now).get(name)
      return child ? this.image(survival, child, join(path, name)) : []
    })
    return [[path], ...children]
  }

  remove() {
    for (const [owner, name, original] of this.#originals) owner[name] = original
    for (const { fd } of this.#nodes.values()) fs.closeSync(fd)
    fs.rmSync(this.root, { recursive: true })
  }

  #intercept(
    owner,
    name,
    { run = (call, ...args) => call(...args), torn = (): unknown => undefined, later = false, refuses = false } = {},
  ) {
    const original = owner[name]
    const fails = (target) => !String(target).includes(LOCK_FOLDER) && this.beforeStep(this.steps++)
    const fault = () => {
      throw ioError(name, new Error(FAULT))
    }
    this.#originals.push([owner, name, original])
    owner[name] = function (...args) {
      const call = original.bind(this)
      if (!fails(args[0])) return run.call(this, call, ...args)
      if (refuses) return false
      const partial = torn.call(this, call, ...args)
      return later ? Promise.resolve(partial).then(fault) : fault()
    }
  }

  async #syncFile(path) {
    if (this.tableSyncMilliseconds > 0 && path.endsWith('.table')) await setTimeout(this.tableSyncMilliseconds)
    this.#sync(path)
  }

  #sync(path) {
    const node = this.#nodeAt(path)
    if (path.startsWith(this.root)) node.synced = node.isFolder ? this.#entries(node) : contents(node)
  }

  #entries({ path, inode }) {
    const present = fs.statSync(path, { throwIfNoEntry: false })?.ino === inode
    // The files that LevelDB keeps beside a log are never read, and the lock holds nothing.
    const names = (present ? fs.readdirSync(path) : []).filter((name) =>
      path.endsWith('.journal') ? /\.(log|intake)$/.test(name) : name !== LOCK_FOLDER,
    )
    return new Map(names.map((name) => [name, this.#nodeAt(join(path, name))]))
  }

  #nodeAt(path) {
    const status = fs.statSync(path)
    const isFolder = status.isDirectory()
    if (!this.#nodes.has(status.ino)) {
      const synced = isFolder ? new Map() : Buffer.alloc(0)
      this.#nodes.set(status.ino, { path, inode: status.ino, fd: fs.openSync(path), isFolder, synced })
    }
    return this.#nodes.get(status.ino)
  }
}

function contents({ fd }) {
  const bytes = Buffer.alloc(fs.fstatSync(fd).size)
  fs.readSync(fd, bytes, 0, bytes.length, 0)
  return bytes
}

/** Gives `use` a folder that holds an image. */
export async function withImage(image, use) {
  const root = scratchPath('image')
  for (const [path, bytes] of image) {
    if (bytes) fs.writeFileSync(join(root, path), bytes)
    else fs.mkdirSync(join(root, path))
  }
  return use(root).finally(() => fs.rmSync(root, { recursive: true }))
}
