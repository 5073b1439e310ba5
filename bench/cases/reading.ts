// Every way to get events out, other than the page, with all of them still in the window.
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { api, fill, untilArchived } from '../harness/fill';
import { sampleLines } from '../harness/lines';
import { REDTAIL, Trial } from '../harness/processes';
import { bySize, code, figure, medians, millisecondsOf, type Table } from '../harness/report';
import { startRedtail } from '../harness/targets';

const SIZES = [50_000, 500_000];

async function readLines(chunks: AsyncIterable<Uint8Array>, count: number): Promise<void> {
  let lines = 0;
  for await (const chunk of chunks) {
    const bytes = Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length);
    for (let at = bytes.indexOf(10); at >= 0; at = bytes.indexOf(10, at + 1)) lines++;
    if (lines >= count) return;
  }
  throw new Error(`${lines} of ${count} lines came.`);
}

async function measure(trial: Trial, count: number): Promise<[string, string][]> {
  const target = await startRedtail(trial);
  await fill(target, count);
  await untilArchived(target);
  const file = join(trial.folder(), 'app.log');
  writeFileSync(file, sampleLines('application text', count).join(''));

  const command =
    (...args: string[]) =>
    async (): Promise<void> => {
      const child = trial.node([REDTAIL, ...args], { REDTAIL_URL: target.url, REDTAIL_TOKEN: target.token });
      await readLines(child.stdout as AsyncIterable<Buffer>, count);
      if (child.kill()) await once(child, 'exit');
    };
  const download = (format: string) => async (): Promise<void> =>
    readLines((await api(target, `/api/export?format=${format}`)).body as AsyncIterable<Uint8Array>, count);
  const bulk: Record<string, () => Promise<void>> = {
    '`tail --last N --json`': command('tail', '--last', `${count}`, '--json'),
    '`tail --last N`': command('tail', '--last', `${count}`),
    '`search --limit N --json`': command('search', '--limit', `${count}`, '--json'),
    '`search --limit N`': command('search', '--limit', `${count}`),
    '`parse`': command('parse', file),
    'Export, ndjson': download('ndjson'),
    'Export, csv': download('csv'),
    'Export, text': download('text'),
  };

  const rows: [string, string][] = [];
  for (const [label, work] of Object.entries(bulk)) {
    const { ms } = await medians(async () => ({ ms: await millisecondsOf(work) }));
    rows.push([label, `${figure((count * 1000) / ms)}/s`]);
  }
  for (const path of ['events', 'events?limit=10000', 'list', 'errors', 'overview?facets=host&patterns=true']) {
    const get = async (): Promise<unknown> => (await api(target, `/api/${path}`)).arrayBuffer();
    const { ms } = await medians(async () => ({ ms: await millisecondsOf(get) }));
    rows.push([code(`/api/${path}`), `${figure(ms)} ms`]);
  }
  return rows;
}

export function reading(): Promise<Table> {
  return bySize('Events', SIZES, (count) => Trial.run((trial) => measure(trial, count)));
}
