import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { build, install } from './prepare.mjs';
import { ROOT, run } from './run.mjs';

install();
install('bench');
build();
// With no paths from tsconfig.json, the workers use the built agent, as a user's program would.
const workers = readdirSync(join(ROOT, 'bench/workers')).map((file) => `bench/workers/${file}`);
const flags = '--bundle --packages=external --platform=node --format=esm --loader:.lua=text --tsconfig-raw={}';
run('esbuild', ['bench/main.ts', ...workers, ...flags.split(' '), '--outdir=bench/dist', '--entry-names=[name]'], {
  quiet: true,
});
run(process.execPath, ['bench/dist/main.js', ...process.argv.slice(2)]);
