// Joins the compiled modules into the files that ship. Node takes most of a millisecond to load a module, in every
// process and again in every worker, and V8 folds a constant only within the module that declares it.
//
// They are CommonJS alone, as `level` is. Jest can load nothing else by default, and `import` and `require` share one copy.
import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join, posix, relative, sep } from 'node:path'
import { build } from 'rolldown'
import { constantBindings, importedPeers } from './commonjs.js'
import { copyTensorFlow, TENSORFLOW_PATHS, tensorFlowLicense } from './tensorflow.js'

const BUNDLE = 'dist/bundle'
const { dependencies } = JSON.parse(readFileSync('package.json', 'utf8'))
// Every thread needs protobufjs, whose many small files take long to load. It stays a dependency for its types.
const installed = Object.keys(dependencies).filter((name) => name !== 'protobufjs')
// An application that overrides classic-level with this package must not override our journal too.
const paths = { 'classic-level': 'real-classic-level', ...TENSORFLOW_PATHS }
const under = (pattern) => (file) => pattern.test(relative('dist', file).replaceAll(sep, '/'))
const NOT_CORE =
  /index\.js$|genome\/(?!sequence\/strands)|level|worker\.js$|compaction|(table|run|leaf|catalog|bases)-writer\.js$|leaf-output\.js$|filter-builder\.js$|models\/(?!training\/options)/

const { output } = await build({
  input: { index: 'dist/src/index.js', cli: 'dist/tools/cli/main.js', worker: 'dist/src/runtime/worker.js' },
  platform: 'node',
  // What is used of a development dependency is bundled: those that are ES modules only, and commander, for its start-up.
  external: [...installed, ...Object.keys(paths)].map((name) => new RegExp(`^${name}($|/)`)),
  // protobufjs does without `long`, which is slow to load, where no message has a 64-bit integer.
  resolve: { alias: { long: false } },
  // Importing a name through an `index.js` must not load all else that it exports.
  treeshake: { moduleSideEffects: (file) => !/index\.js$|node_modules/.test(file) },
  optimization: { inlineConst: { mode: 'all' } },
  // A module gives its address so that a worker can load it, and `require` takes paths.
  transform: { define: { 'import.meta.url': '__filename' } },
  plugins: [constantBindings, importedPeers],
  output: {
    dir: BUNDLE,
    format: 'cjs',
    strict: true,
    paths,
    dynamicImportInCjs: false,
    chunkFileNames: '[name].js',
    cleanDir: true,
    comments: false,
    // A group takes the modules that it names and all that they import. The rest is split where it is loaded on demand.
    codeSplitting: {
      groups: [
        // What every thread needs. Workers have no use for abstract-level, and readers none for writing tables.
        { name: 'core', tags: ['$initial'], test: (file) => under(/^src\//)(file) && !under(NOT_CORE)(file) },
        { name: 'tables', test: under(/^src\/engine\/(compaction\/(tasks|scratch-runs)|version\/draft)\.js$/) },
        // Plain keys and topics have no use for k-mers.
        { name: 'genome', tags: ['$initial'], test: under(/^src\/genome\/(?!kmer-level)/) },
        { name: 'level', tags: ['$initial'], test: under(/^src\/.*-level\.js$/) },
        // Text is read through it too, and needs no sorting.
        { name: 'input', test: under(/^src\/io\/input\.js$/) },
        { name: 'sorting', test: under(/^src\/genome\/build\/sort\/(scatter|page-scatter|gather)\.js$/) },
      ],
    },
  },
})
chmodSync(join(BUNDLE, 'cli.js'), 0o755)
writeFileSync(join(BUNDLE, 'package.json'), '{ "type": "commonjs" }\n')
copyTensorFlow(BUNDLE)
const licenses = licensesOf(output.flatMap((chunk) => chunk.moduleIds ?? []))
writeFileSync(join(BUNDLE, 'LICENSES.txt'), [...licenses, tensorFlowLicense()].join('\n'))
copyTypes('src/index')

/** The notices of the packages that these files belong to. */
function licensesOf(files) {
  const packages = files.flatMap((file) => /^[^\0]*node_modules.(@[^\\/]+.)?[^\\/]+/.exec(file)?.[0] ?? [])
  return [...new Set(packages)].map((folder) => {
    const license = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name))
    return `# ${folder.split(/node_modules./).at(-1)}\n\n${readFileSync(join(folder, license), 'utf8')}`
  })
}

/** Copies a module's declarations, and all that they refer to, to where TypeScript takes them for CommonJS too. */
function copyTypes(module) {
  const copy = join(BUNDLE, 'types', `${module}.d.ts`)
  if (existsSync(copy)) return
  const folder = posix.dirname(module)
  const text = readFileSync(`dist/${module}.d.ts`, 'utf8').replace(
    /(?<=['"])#(proto\/\w+)/g,
    (_, proto) => `${posix.relative(folder, proto)}.js`,
  )
  mkdirSync(dirname(copy), { recursive: true })
  writeFileSync(copy, text)
  for (const [, path] of text.matchAll(/['"](\.\.?\/.+?)\.js['"]/g)) copyTypes(posix.join(folder, path))
}
