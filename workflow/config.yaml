# Defaults. Give your own values with --configfile or --config.

# FASTA or FASTQ files. Each becomes a class.
genomes: []
# Samples to classify, by name: one file, or a list of two for paired reads.
reads: {}
output: results

# Each job indexes so many of the genomes.
genomes_per_job: 1
# Or, if this is not 0, each of so many jobs reads all the genomes and builds one range of k-mers, in the row layout.
shards: 0
# For each job.
threads: 4
memory_mb: 2048
retries: 2

# Further flags, such as "-k 25" and "--confidence 0.1".
index_options: ''
classify_options: ''
program: learned-level
