import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Redis } from 'ioredis';
import { DEFAULT_KEY, keysOf } from '../../lib/redis/keys';
import { FORMATS, sampleLines } from '../harness/lines';
import { REDTAIL, Trial, timeProgram } from '../harness/processes';
import { figure, type Table } from '../harness/report';
import { startRedis } from '../harness/targets';

const SIZES = [100_000, 1_000_000];

function measure(format: keyof typeof FORMATS, count: number): Promise<{ seconds: number; megabytes: number }> {
  return Trial.run(async (trial) => {
    const [url, folder] = [await startRedis(trial), trial.folder()];
    const file = join(folder, 'app.log');
    writeFileSync(file, sampleLines(format, count).join(''), { flush: true });
    const result = await timeProgram(
      trial.node([REDTAIL, 'ship', file, '--once', '--redis', url, '--state-dir', folder]),
    );
    const redis = new Redis(url);
    const stored =
      Number(await redis.hget(keysOf(DEFAULT_KEY).state, 'events')) +
      Number(await redis.hget(keysOf(DEFAULT_KEY).state, 'pushed'));
    redis.disconnect();
    if (stored !== count) throw new Error(`Redis has ${stored} of ${count} lines.`);
    return result;
  });
}

export async function shipper(): Promise<Table> {
  const table = [['Format', ...SIZES.map((count) => `Lines/s of ${figure(count)}`), 'Peak memory']];
  for (const format of Object.keys(FORMATS) as (keyof typeof FORMATS)[]) {
    const cells: string[] = [];
    let peak = 0;
    for (const count of SIZES) {
      const { seconds, megabytes } = await measure(format, count);
      cells.push(figure(count / seconds));
      peak = Math.max(peak, megabytes);
    }
    table.push([format, ...cells, `${figure(peak)} MB`]);
  }
  return table;
}
