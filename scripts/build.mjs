import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { build, install } from './prepare.mjs';
import { ROOT } from './run.mjs';

if (!existsSync(join(ROOT, 'node_modules', '.bin', 'tsx'))) install();
build();
