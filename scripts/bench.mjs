import { build, install } from './prepare.mjs';
import { run } from './run.mjs';

install();
install('bench');
build();
run('tsx', ['bench/main.ts', ...process.argv.slice(2)]);
