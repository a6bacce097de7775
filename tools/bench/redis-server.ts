import { type ChildProcess, spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdirSync } from 'node:fs'
import { type AddressInfo, createServer } from 'node:net'
import { createInterface } from 'node:readline'
import { need } from './programs.js'

/** A Redis server of our own on a free loopback port, with its append-only file in `folder`. */
export class RedisServer {
  readonly url: string
  private readonly flags: string[]
  private process: ChildProcess | undefined

  private constructor(port: number, folder: string) {
    this.url = `redis://127.0.0.1:${port}`
    this.flags = ['--bind', '127.0.0.1', '--port', `${port}`, '--dir', folder, '--save', '', '--appendonly', 'yes']
  }

  static async start(folder: string): Promise<RedisServer> {
    need('redis-server')
    mkdirSync(folder)
    const probe = createServer().listen(0, '127.0.0.1')
    await once(probe, 'listening')
    const { port } = probe.address() as AddressInfo
    await once(probe.close(), 'close')
    const server = new RedisServer(port, folder)
    await server.resume()
    return server
  }

  async resume(): Promise<void> {
    const server = spawn('redis-server', this.flags, { stdio: ['ignore', 'pipe', 'inherit'] })
    this.process = server
    const stop = (): void => void server.kill('SIGKILL')
    process.on('exit', stop)
    server.once('exit', () => process.off('exit', stop))
    let last = ''
    for await (last of createInterface(server.stdout)) {
      if (last.includes('Ready to accept connections')) return void server.stdout.resume()
    }
    throw new Error(`redis-server did not start: ${last}`)
  }

  async kill(): Promise<void> {
    if (this.process?.kill('SIGKILL')) await once(this.process, 'exit')
  }
}
