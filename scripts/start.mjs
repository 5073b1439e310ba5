import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { build, install } from './prepare.mjs';
import { ROOT } from './run.mjs';

install();
build();
// npm moves to the package's folder, but the paths that the user typed start where the user is.
process.chdir(process.env.INIT_CWD ?? '.');
process.argv.splice(2, 0, 'serve');
await import(pathToFileURL(join(ROOT, 'dist', 'redtail.js')).href);
