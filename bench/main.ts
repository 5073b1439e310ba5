// `npm run bench` runs every case and rewrites the tables in docs/performance.md.
// `npm run bench -- feed agent` runs only those.

import { readdirSync } from 'node:fs';
import { build } from 'esbuild';
import { feed } from './cases/feed';
import { machine, markdown, publish, type Table } from './harness/report';

const CASES: Record<string, () => Promise<Table>> = { feed };

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(CASES);
const unknown = names.find((name) => !Object.hasOwn(CASES, name));
if (unknown) {
  console.error(`There is no case "${unknown}". The cases are ${Object.keys(CASES).join(', ')}.`);
  process.exit(2);
}

// Workers run as plain JavaScript against the built agent, as a user's program would.
await build({
  entryPoints: readdirSync('bench/workers').map((file) => `bench/workers/${file}`),
  outdir: 'bench/dist',
  bundle: true,
  packages: 'external',
  platform: 'node',
  format: 'esm',
  tsconfigRaw: {},
});

for (const name of names) {
  console.error(`${name}…`);
  const table = markdown(await (CASES[name] as () => Promise<Table>)());
  console.log(`${table}\n`);
  publish(name, table);
}
publish('machine', machine());
process.exit(0);
