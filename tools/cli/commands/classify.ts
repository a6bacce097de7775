import { type Command, Option } from 'commander'
import { memoryOption, repeated, share, threadsOption } from '../options.js'
import type { ClassifyFlags } from './classify-action.js'

export function addClassifyCommand(program: Command): void {
  program
    .command('classify')
    .description('assign reads to the genomes of a store: C or U, read, class, length, scores')
    .argument('<db>', 'a store of k-mers')
    .argument('<reads...>', 'FASTA or FASTQ, plain or gzip; - is stdin')
    .option('--paired', 'the files come in twos, and hold the mates of pairs')
    .option('--interleaved', 'each read is followed by its mate')
    .option('--no-name-check', 'pair mates by their order alone, whatever their names')
    .option('--confidence <share>', 'least score that gives a label, from 0 to 1 (default: 0)', share)
    .option('--class <name>', 'consider only this class; may be repeated', repeated)
    .option('--report <file>', 'write the number of reads of each class, as TSV')
    .option('--abundance <file>', "write each class's reads once the tied ones are shared out, as TSV")
    .addOption(
      new Option('--format <name>', 'layout of the lines and the report (default: tsv)').choices(['tsv', 'kraken']),
    )
    .option('--classified-out <file>', 'write the classified records; for pairs, # becomes _1 and _2')
    .option('--unclassified-out <file>', 'write the unclassified records, likewise')
    .addOption(threadsOption())
    .addOption(memoryOption())
    .action(async (location: string, files: string[], flags: ClassifyFlags) => {
      const { classify } = await import('./classify-action.js')
      await classify(location, files, flags)
    })

  program
    .command('taxonomy')
    .description('store a tree above the classes, so that a tie is named by its common ancestor; or print the tree')
    .argument('<db>', 'a store of k-mers')
    .argument('[file]', 'rows of a class, a tab, and its lineage divided by ; from the top')
    .option('--ncbi <dir>', "a folder with NCBI's nodes.dmp and names.dmp; the file then gives each class a taxid")
    .action(async (location: string, file: string | undefined, flags: { ncbi?: string }) => {
      const { taxonomy } = await import('./classify-action.js')
      await taxonomy(location, file, flags)
    })
}
