// An npm registry that has one package, until its stdin ends. It prints its address.
// Usage: node registry.js <tarball> <its package.json>
import { readFileSync } from 'node:fs'
import { createServer } from 'node:http'

const [tarball, packageJson] = process.argv.slice(2).map((path) => readFileSync(path))
const manifest = JSON.parse(packageJson)

const server = createServer(({ url, headers }, response) => {
  if (url.endsWith('.tgz')) return void response.end(tarball)
  const name = decodeURIComponent(url.slice(1))
  const release = { ...manifest, name, dist: { tarball: `http://${headers.host}/${name}/-/package.tgz` } }
  response.setHeader('content-type', 'application/json')
  response.end(
    JSON.stringify({ name, 'dist-tags': { latest: release.version }, versions: { [release.version]: release } }),
  )
})
server.listen(0, '127.0.0.1', () => console.log(`http://127.0.0.1:${server.address().port}`))
process.stdin.on('end', () => process.exit()).resume()
