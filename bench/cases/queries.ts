import { setTimeout as sleep } from 'node:timers/promises';
import type { Page } from '@playwright/test';
import { addressOf, newPage } from '../harness/browser';
import { fill, untilArchived } from '../harness/fill';
import { Trial } from '../harness/processes';
import { bySize, code, figure, median, medians, millisecondsOf, type Table } from '../harness/report';
import { startRedtail } from '../harness/targets';

/** The larger one fills the window. */
const SIZES = [52_000, 520_000];
const SCROLLS = 20;
const QUERIES = [
  'level:error',
  'ECONNREFUSED 10.0.3.',
  'host:web-02 durationMs>399',
  'user.id:4242',
  '/slow (lease|shard)/',
  'needle',
  'nowhere',
];

/** From the last key to the frame in which the newest row has changed. */
function timeQuery(page: Page, query: string): Promise<number> {
  return page.evaluate(async (text) => {
    const shown = (): string => document.querySelector('[role=log]')?.textContent ?? '';
    const box = document.querySelector('[role=searchbox]') as HTMLInputElement;
    const [before, startedAt] = [shown(), performance.now()];
    box.select();
    document.execCommand('insertText', false, text);
    while (shown() === before) await new Promise(requestAnimationFrame);
    return performance.now() - startedAt;
  }, query);
}

/** From scrolling to the top to the frame in which older rows have come. */
function timeScroll(page: Page): Promise<number> {
  return page.evaluate(async () => {
    const log = document.querySelector('[role=log]') as HTMLElement;
    const startedAt = performance.now();
    log.scrollTop = 0;
    while (log.scrollTop === 0) await new Promise(requestAnimationFrame);
    return performance.now() - startedAt;
  });
}

async function measure(trial: Trial, count: number): Promise<[string, string][]> {
  const target = await startRedtail(trial);
  await fill(target, count);
  await untilArchived(target);
  const open = async (page: Page): Promise<void> => {
    await page.goto(addressOf(target), { waitUntil: 'commit' });
    await page.waitForFunction(() => document.querySelector('[data-event-id]'));
  };
  // A new browser each time, so that nothing is cached.
  const { ms } = await medians(() =>
    Trial.run(async (own) => {
      const page = await newPage(own);
      await sleep(1500);
      return { ms: await millisecondsOf(() => open(page)) };
    }),
  );

  const page = await newPage(trial);
  await open(page);
  const scrolls: number[] = [];
  while (scrolls.length < SCROLLS) scrolls.push(await sleep(200).then(() => timeScroll(page)));
  const rows: [string, number][] = [
    ['Opening the page', ms],
    ['Scrolling back', median(scrolls)],
  ];
  for (const query of QUERIES) rows.push([code(query), await sleep(1500).then(() => timeQuery(page, query))]);
  return rows.map(([label, tookMs]) => [label, `${figure(tookMs)} ms`]);
}

export function queries(): Promise<Table> {
  return bySize('Events', SIZES, (count) => Trial.run((trial) => measure(trial, count)));
}
