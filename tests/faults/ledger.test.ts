import { expect, test } from 'vitest';
import { range } from '../support/wait';
import { faultRun } from './run';

const SEEDS = range(Number(process.env.FAULT_RUNS ?? 8), Number(process.env.SEED ?? 0));

test.each(SEEDS)('the ledger balances for seed %i', { timeout: 150_000 }, async (seed) => {
  expect(await faultRun(seed)).toEqual([]);
});

// The proxies change the scripts on their way to Redis, keeping their length.

test('the ledger fails when deduplication is broken', { timeout: 150_000 }, async () => {
  const sabotage = ['if number <= accepted then', 'if number <= -1234567 then'];
  expect(String(await faultRun(1, { faults: Array(3).fill('lost replies'), sabotage }))).toContain('repeated');
});

test('the ledger fails when gap reporting is broken', async () => {
  const sabotage = [
    'if cursor.lost or cursor.unread < cursor.pushed',
    'if cursor.none or cursor.unread < -123456789012',
  ];
  expect(String(await faultRun(1, { faults: ['a plain producer trimming past the tail'], sabotage }))).toContain(
    'with no gap in its place',
  );
});
