import { build, install } from './prepare.mjs';
import { run } from './run.mjs';

install();
build();
run('vitest', ['run', 'tests/faults/ledger.test.ts'], { env: { FAULT_RUNS: process.argv[2] ?? '200' } });
