import { expect, test } from 'vitest';
import { recordsOf, startAgent, startFeed, storyOf } from '../support/feed';
import { FaultProxy } from '../support/proxy';
import { STREAM, startRedis } from '../support/redis';
import { range, until } from '../support/wait';

const MIB = 2 ** 20;

async function logMegabytes(url, megabytes) {
  const log = startAgent(url, { transport: 'stream' });
  for (const n of range(megabytes * 1000)) {
    log.info(`${n}`, { padding: 'x'.repeat(900) });
    if (n % 50 === 49) await log.flush();
  }
  return megabytes * 1000;
}

test('the stream stays within its bytes while no admin app runs', async () => {
  const { url, client } = await startRedis();
  (await startFeed(url, { streamBytes: 2 * MIB })).stop();
  await logMegabytes(url, 10);
  const bytes = await client.memory('USAGE', STREAM, 'SAMPLES', 0);
  expect(bytes).toBeLessThan(2.2 * MIB);
  expect(bytes).toBeGreaterThan(1.5 * MIB);
});

test('trimming keeps the stream nearly full when the size of its entries changes', async () => {
  const { url, client } = await startRedis();
  (await startFeed(url, { streamBytes: 2 * MIB })).stop();
  await logMegabytes(url, 3);
  const log = startAgent(url, { transport: 'stream' });
  const sizes = [];
  for (const n of range(3000)) {
    log.info('x'.repeat(n % 1000 < 980 ? 500 : 40_000));
    await log.flush();
    if (n % 10 === 0) sizes.push(await client.memory('USAGE', STREAM, 'SAMPLES', 0));
  }
  expect(Math.max(...sizes)).toBeLessThan(2.2 * MIB);
  expect(Math.min(...sizes)).toBeGreaterThan(1.7 * MIB);
});

test('the stream takes at most a quarter of maxmemory', async () => {
  const { url, client } = await startRedis('--maxmemory', '12mb');
  await logMegabytes(url, 15);
  expect(await client.memory('USAGE', STREAM, 'SAMPLES', 0)).toBeLessThan(3.3 * MIB);
});

test('a reader that is left behind gets a gap with the exact count', async () => {
  const redis = await startRedis();
  const proxy = await new FaultProxy().start(redis.port);
  const feed = await startFeed(proxy.redisUrl, { streamBytes: MIB });
  await feed.catchUp();
  proxy.down = true;
  proxy.cut();
  const logged = await logMegabytes(redis.url, 4);
  proxy.down = false;
  const [gap, ...messages] = await storyOf(feed);
  expect(gap).toEqual({ count: logged - messages.length, reason: 'stream trimmed before it was read' });
  expect(messages).toEqual(range(messages.length, gap.count).map(String));
});

test('plain entries that are trimmed unread are counted too', async () => {
  const redis = await startRedis();
  const feed = await startFeed(redis.url);
  await feed.catchUp();
  const burst = redis.client.multi();
  for (const n of range(10)) burst.xadd(STREAM, 'MAXLEN', 3, '*', 'message', `${n}`);
  await burst.exec();
  expect(await storyOf(feed)).toEqual([{ count: 7, reason: 'stream trimmed before it was read' }, '7', '8', '9']);
});

test.each([
  ['FLUSHALL', (redis) => redis.client.flushall()],
  ['a restart without persistence', (redis) => redis.child.kill().then(redis.start)],
])('after %s the feed shows the reset and goes on', async (_name, empty) => {
  const redis = await startRedis();
  const feed = await startFeed(redis.url);
  const log = startAgent(redis.url);
  log.info('before');
  await log.flush();
  await recordsOf(feed);
  await empty(redis);
  log.info('after');
  await until(() => feed.window.endRow >= 3);
  expect(await storyOf(feed)).toEqual(['before', { count: null, reason: 'Redis was emptied' }, 'after']);
});
