import fc from 'fast-check';
import { afterEach } from 'vitest';
import { cleanUp } from './cleanup';

fc.configureGlobal({ seed: Number(process.env.SEED ?? 1) });
afterEach(cleanUp);
