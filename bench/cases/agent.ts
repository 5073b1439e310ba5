import { join } from 'node:path';
import { ask, Trial } from '../harness/processes';
import { figure, medians, type Table, times } from '../harness/report';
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
    return medians(() => ask<LoggerResult>(worker));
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
      times(callNs / pino.callNs),
      figure(confirmedPerSecond),
      times(confirmedPerSecond / winston.confirmedPerSecond),
    ]),
  ];
}
