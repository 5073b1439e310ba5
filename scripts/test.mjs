import { build, install } from './prepare.mjs';
import { ensurePrograms } from './programs.mjs';
import { run } from './run.mjs';

install();
build();
ensurePrograms();
run('npm', ['run', '--silent', 'lint']);
run('npm', ['run', '--silent', 'types']);
run('vitest', ['run']);
run('playwright', ['test']);
