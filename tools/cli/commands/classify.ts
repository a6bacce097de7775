import type { Command } from 'commander'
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
    .option('--confidence <share>', "least share of a read's k-mers that its class must hold (default: 0)", share)
    .option('--class <name>', 'consider only this class; may be repeated', repeated)
    .option('--report <file>', 'write the number of reads of each class, as TSV')
    .option('--classified-out <file>', 'write the classified records; for pairs, # becomes _1 and _2')
    .option('--unclassified-out <file>', 'write the unclassified records, likewise')
    .addOption(threadsOption())
    .addOption(memoryOption())
    .action(async (location: string, files: string[], flags: ClassifyFlags) => {
      const { classify } = await import('./classify-action.js')
      await classify(location, files, flags)
    })
}
