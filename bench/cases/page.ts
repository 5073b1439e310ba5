import { setTimeout as sleep } from 'node:timers/promises';
import type { Page } from '@playwright/test';
import { addressOf, newPage } from '../harness/browser';
import { Trial } from '../harness/processes';
import { figure, medians, percentile, type Table } from '../harness/report';
import { LABELS, startTarget, type TargetName } from '../harness/targets';
import type { ProducerSettings } from '../workers/producer';

const WARM_UP_MS = 2000;
const MEASURED_MS = 10_000;

async function watching(trial: Trial, name: TargetName, rate: number, seconds: number): Promise<Page> {
  const target = await startTarget(trial, name);
  const page = await newPage(trial);
  await page.goto(addressOf(target));
  const settings: ProducerSettings = { target, mix: 'usual', rate, total: rate * seconds, producers: 1 };
  (await trial.worker('producer', settings)).send({});
  await sleep(WARM_UP_MS);
  return page;
}

/** The lag at each animation frame. See `workers/producer.ts` for the marks. */
function lagsOn(page: Page): Promise<number[]> {
  return page.evaluate(async (durationMs) => {
    const lags: number[] = [];
    for (const end = performance.now() + durationMs; performance.now() < end; ) {
      await new Promise(requestAnimationFrame);
      const newest = document.querySelector('[role=log] > div:last-child, .log')?.lastElementChild;
      const due = Number(/~\d+~(\d+)~/.exec(newest?.textContent ?? '')?.[1]);
      lags.push((((((performance.timeOrigin + performance.now()) * 10) % 1e9) - due + 1e9) % 1e9) / 10);
    }
    return lags;
  }, MEASURED_MS);
}

export async function page(): Promise<Table> {
  const table = [['Page', 'Events/s', 'p99 lag', 'Frames/s']];
  const runs: [TargetName, number][] = [
    ['frontail', 1000],
    ['list', 1000],
    ['list', 10_000],
    ['list', 100_000],
  ];
  for (const [name, rate] of runs) {
    const { lagMs, frames } = await medians(async () => {
      const lags = await Trial.run(async (trial) => lagsOn(await watching(trial, name, rate, 60)));
      return { lagMs: percentile(lags, 0.99), frames: lags.length };
    });
    table.push([LABELS[name], figure(rate), `${figure(lagMs)} ms`, figure((frames * 1000) / MEASURED_MS)]);
  }
  return table;
}

export function heap(): Promise<Table> {
  return Trial.run(async (trial) => {
    const page = await watching(trial, 'list', 10_000, 330);
    const session = await page.context().newCDPSession(page);
    const table: Table = [['Minute'], ['Heap']];
    for (let minute = 1; minute <= 5; minute++) {
      await sleep(60_000);
      await session.send('HeapProfiler.collectGarbage');
      table[0]?.push(`${minute}`);
      table[1]?.push(`${figure((await session.send('Runtime.getHeapUsage')).usedSize / 1e6)} MB`);
    }
    return table;
  });
}
