import { corruption, hasCode } from '../errors.js'
import { disk, type OpenFile, removeGarbage } from './disk.js'

/** Something that lasts for as long as any holder does. */
export abstract class Counted {
  private holders = 0

  hold(): this {
    this.holders++
    return this
  }

  release(): void {
    if (--this.holders === 0) this.dispose()
  }

  protected abstract dispose(): void
}

/** Opens a file that the manifest names. Its absence is damage, not a passing I/O error. */
export function openListed(path: string): OpenFile {
  try {
    return disk.open(path)
  } catch (error) {
    throw hasCode(error, 'ENOENT') ? corruption(path, 'it is missing', error) : error
  }
}

/** An immutable file that views share. It is held open, so a reader keeps it even if another process removes it. */
export class SharedFile extends Counted {
  readonly file: OpenFile
  /** Set once no manifest names the file, so that the last holder removes it. */
  obsolete = false

  constructor(file: OpenFile) {
    super()
    this.file = file
  }

  protected dispose(): void {
    disk.close(this.file)
    if (this.obsolete) removeGarbage(this.file.path)
  }
}
