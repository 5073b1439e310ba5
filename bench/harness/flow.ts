// Events at a fixed rate from a producer, through a live tail, to viewers.

import { setTimeout as sleep } from 'node:timers/promises';
import type { ProducerSettings } from '../workers/producer';
import type { Received, ViewersSettings } from '../workers/viewers';
import type { Mix } from './events';
import { ask, Trial } from './processes';
import { figure } from './report';
import { startTarget, type TargetName } from './targets';

const WARM_UP_SECONDS = 1;
const SEARCH_SECONDS = 4;
const HOLD_SECONDS = 15;
const STEP = 1.15;

export interface Flow {
  target: TargetName;
  viewers?: number;
  producers?: number;
  mix?: Mix;
}

export interface Outcome extends Received {
  /** Every viewer got each event once, and 99% of them within a second. */
  held: boolean;
}

export function runFlow(flow: Flow, rate: number, seconds: number): Promise<Outcome> {
  const { viewers = 1, producers = 1, mix = 'usual' } = flow;
  const total = Math.round(rate * (seconds + WARM_UP_SECONDS));
  const queries: string[] = Array(viewers).fill('');
  return Trial.run(async (trial) => {
    const target = await startTarget(trial, flow.target);
    const timedFrom = rate * WARM_UP_SECONDS;
    const watching = await trial.worker('viewers', { target, queries, total, timedFrom } satisfies ViewersSettings);
    const producing = await trial.worker('producer', {
      target,
      mix,
      rate,
      total,
      producers,
    } satisfies ProducerSettings);
    await Promise.race([ask(producing), sleep((seconds + WARM_UP_SECONDS + 1) * 1000)]);
    const received = await ask<Received>(watching, { expected: queries.map(() => total) });
    const isWhole = queries.every(
      (_, n) => received.counts[n] === total && received.sums[n] === (total * (total - 1)) / 2,
    );
    const held = isWhole && received.p99Ms < 1000;
    const verdict = held ? 'held' : isWhole ? 'late' : 'behind';
    console.error(
      `  ${JSON.stringify(flow)} at ${figure(rate)}/s for ${seconds} s: ${verdict}, p99 ${figure(received.p99Ms)} ms`,
    );
    return { ...received, held };
  });
}

/** The highest rate that holds for 15 s, to within 15%. Short runs find where to try. */
export async function heldRate(flow: Flow, guess: number): Promise<number> {
  let [low, high] = [0, Number.POSITIVE_INFINITY];
  for (let rate = guess; high > low * STEP * 1.05 && high > 10; ) {
    if ((await runFlow(flow, rate, SEARCH_SECONDS)).held) low = rate;
    else high = rate;
    rate = Math.round(low === 0 ? rate / 1.4 : Number.isFinite(high) ? Math.sqrt(low * high) : rate * 1.4);
  }
  while (low > 10 && !(await runFlow(flow, low, HOLD_SECONDS)).held) low = Math.round(low / STEP);
  return low;
}
