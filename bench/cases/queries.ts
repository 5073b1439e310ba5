import { setTimeout as sleep } from 'node:timers/promises';
import type { Page } from '@playwright/test';
import { addressOf, newPage } from '../harness/browser';
import { fill } from '../harness/fill';
import { Trial } from '../harness/processes';
import { figure, type Table } from '../harness/report';
import { startRedtail } from '../harness/targets';

const WINDOW_EVENTS = 520_000;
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

export function queries(): Promise<Table> {
  return Trial.run(async (trial) => {
    const target = await startRedtail(trial);
    await fill(target, WINDOW_EVENTS);
    const page = await newPage(trial);
    await sleep(3000);
    const startedAt = performance.now();
    await page.goto(addressOf(target), { waitUntil: 'commit' });
    await page.waitForFunction(() => document.querySelector('[data-event-id]'));
    const table = [
      ['Query', 'First rows after'],
      ['(opening the page)', `${figure(performance.now() - startedAt)} ms`],
    ];
    for (const query of QUERIES) {
      await sleep(1500);
      table.push([`\`${query.replaceAll('|', '\\|')}\``, `${figure(await timeQuery(page, query))} ms`]);
    }
    return table;
  });
}
