// Imported first by tests that open thousands of tiny stores, and gain nothing by waiting for a real disk to sync.
import { existsSync } from 'node:fs'

if (existsSync('/dev/shm')) process.env.TMPDIR = '/dev/shm'
