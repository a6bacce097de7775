// What the bundle needs in order to be CommonJS at no cost in speed.

const CHUNK_IMPORT = /^const (require_\w+) = (require\("\.\/.+"\));$/gm
const EXPORT_GETTER =
  /^Object\.defineProperty\(exports, "([\w$]+)", \{\s+enumerable: true,\s+get: .+\s+return (.+);\s+\}\s+\}\);$/gm

/**
 * Makes what a chunk takes from another into constants. Rolldown would call a getter at each use, in case the value
 * had changed, and V8 inlines nothing through those. So no module may export a variable that it reassigns.
 */
export const constantBindings = {
  name: 'constant-bindings',
  renderChunk(code) {
    for (const [line, chunk, load] of code.matchAll(CHUNK_IMPORT)) {
      const names = new Set()
      const local = (name) => `${chunk.replace('require_', '')}$${name}`
      code = code.replace(new RegExp(`\\b${chunk}\\.([\\w$]+)`, 'g'), (_, name) => names.add(name) && local(name))
      code = code.replace(
        line,
        () => `const { ${[...names].map((name) => `${name}: ${local(name)}`).join(', ')} } = ${load};`,
      )
    }
    return code.replace(EXPORT_GETTER, 'exports.$1 = $2;')
  },
}

/** Hides from rolldown the one `import()` that must not become `require()`: an optional peer may be an ES module. */
export const importedPeers = {
  name: 'imported-peers',
  transform: {
    filter: { id: /training.backend\.js$/ },
    handler: (code) => code.replace('import(name)', '$peer(name)'),
  },
  renderChunk: (code) => code.replace('$peer(', 'import('),
}
