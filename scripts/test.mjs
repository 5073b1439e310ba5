import { ensureChromium } from './chromium.mjs';
import { build, install } from './prepare.mjs';
import { run } from './run.mjs';

install();
build();
ensureChromium();
run('npm', ['run', '--silent', 'lint']);
run('npm', ['run', '--silent', 'types']);
run('vitest', ['run']);
run('playwright', ['test']);
