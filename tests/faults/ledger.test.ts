import { createHash } from 'node:crypto';
import { expect, test } from 'vitest';
import { PUSH, TAIL } from '../../lib/redis/scripts';
import { range } from '../support/wait';
import { faultRun } from './run';

const SEEDS = range(Number(process.env.FAULT_RUNS ?? 8), Number(process.env.SEED ?? 0));

test.each(SEEDS)('the ledger balances for seed %i', { timeout: 150_000 }, async (seed) => {
  expect(await faultRun(seed)).toEqual([]);
});

/** Changes the scripts on their way to Redis, keeping their length, and with them the digests that call them. */
function breaking(from, to) {
  const digest = (source) => createHash('sha1').update(source).digest('hex');
  const digests = [PUSH, TAIL].map(({ source }) => [digest(source), digest(source.replaceAll(from, to))]);
  return (sent) => digests.reduce((text, [old, broken]) => text.replaceAll(old, broken), sent.replaceAll(from, to));
}

test('the ledger fails when deduplication is broken', { timeout: 150_000 }, async () => {
  const sabotage = breaking('if number <= accepted then', 'if number <= -1234567 then');
  expect(String(await faultRun(1, { faults: Array(3).fill('lost replies'), sabotage }))).toContain('repeated');
});

test('the ledger fails when gap reporting is broken', async () => {
  const sabotage = breaking(
    'if cursor.lost or cursor.unread < cursor.pushed',
    'if cursor.none or cursor.unread < -123456789012',
  );
  expect(String(await faultRun(1, { faults: ['a plain producer trimming past the tail'], sabotage }))).toContain(
    'with no gap in its place',
  );
});
