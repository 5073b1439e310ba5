import { join } from 'node:path';
import { ask, Trial } from '../harness/processes';
import { figure, percentile, ratio, type Table } from '../harness/report';
import { startRedis } from '../harness/targets';
import type { LoggerResult, LoggerSettings } from '../workers/logger';

const TOTALS: Record<LoggerSettings['name'], number> = {
  'pino, worker transport to a file': 300_000,
  'winston-redis': 20_000,
  'Redtail, list': 600_000,
  'Redtail, stream': 600_000,
  'Redtail through pino': 100_000,
  'Redtail through winston': 100_000,
  'Redtail through a silenced console': 100_000,
};

function measure(name: LoggerSettings['name']): Promise<LoggerResult> {
  return Trial.run(async (trial) => {
    const settings: LoggerSettings = {
      name,
      total: TOTALS[name],
      redis: await startRedis(trial),
      file: join(trial.folder(), 'out'),
    };
    const worker = await trial.worker('logger', settings);
    const runs = [await ask<LoggerResult>(worker), await ask<LoggerResult>(worker), await ask<LoggerResult>(worker)];
    const median = (key: keyof LoggerResult): number =>
      percentile(
        runs.map((run) => run[key]),
        0.5,
      );
    return { callNs: median('callNs'), confirmedPerSecond: median('confirmedPerSecond') };
  });
}

export async function agent(): Promise<Table> {
  const results: [string, LoggerResult][] = [];
  for (const name of Object.keys(TOTALS)) results.push([name, await measure(name as LoggerSettings['name'])]);
  const [pino, winston] = results.map(([, result]) => result) as [LoggerResult, LoggerResult];
  return [
    ['Logger', 'ns per call', 'Against pino', 'Events/s confirmed', 'Against winston-redis'],
    ...results.map(([name, { callNs, confirmedPerSecond }]) => [
      name,
      figure(callNs),
      ratio(callNs, pino.callNs),
      figure(confirmedPerSecond),
      ratio(confirmedPerSecond, winston.confirmedPerSecond),
    ]),
  ];
}
