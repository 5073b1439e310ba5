import { fileURLToPath } from 'node:url';

/** The checkout, whether this runs from `bench/harness` or from the bundle in `bench/dist`. */
export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
