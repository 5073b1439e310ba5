import { setTimeout as sleep } from 'node:timers/promises';
import { ask, megabytesOf, Trial } from '../harness/processes';
import { figure, type Table } from '../harness/report';
import { startRedtail } from '../harness/targets';
import type { ProducerSettings } from '../workers/producer';
import type { Received, ViewersSettings } from '../workers/viewers';

const MINUTES = 20;
const RATE = 1000;
const STALLED = 50;
const VIEWERS = 950;

export function soak(): Promise<Table> {
  return Trial.run(async (trial) => {
    const target = await startRedtail(trial);
    const total = RATE * 60 * MINUTES;
    // One in ten reads everything, and the others the errors.
    const queries = Array.from({ length: VIEWERS }, (_, n): string => (n % 10 === 0 ? '' : 'level:error'));
    const viewers = await trial.worker('viewers', {
      target,
      queries,
      total,
      timedFrom: RATE * 10,
    } satisfies ViewersSettings);
    await trial.worker('viewers', {
      target,
      queries: Array(STALLED).fill(''),
      total,
      timedFrom: total,
      areStalled: true,
    } satisfies ViewersSettings);
    const producer = await trial.worker('producer', {
      target,
      mix: 'usual',
      rate: RATE,
      total,
      producers: 1000,
    } satisfies ProducerSettings);
    const produced = ask(producer);
    const table: Table = [['Minute'], ["The server's memory, MB"]];
    for (let minute = 2; minute <= MINUTES; minute += 2) {
      await sleep(120_000);
      table[0]?.push(`${minute}`);
      table[1]?.push(figure(megabytesOf(target.pid, 'VmRSS')));
      console.error(`  minute ${minute}: ${table[1]?.at(-1)} MB`);
    }
    await produced;
    await sleep(5000);
    const { counts } = await ask<Received>(viewers, { expected: [total] });
    if (counts.some((count, n) => count !== (n % 10 === 0 ? total : counts[1])))
      throw new Error(`Viewers got ${[...new Set(counts)]} of ${total} events.`);
    table[0]?.push('Peak');
    table[1]?.push(figure(megabytesOf(target.pid, 'VmHWM')));
    return table;
  });
}
