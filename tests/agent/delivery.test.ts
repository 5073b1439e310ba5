import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { startAgent, stored } from '../support/feed';
import { script } from '../support/process';
import { FaultProxy } from '../support/proxy';
import { LIST, startRedis } from '../support/redis';
import { range, until } from '../support/wait';

test('the list holds the newest 1,000 events, newest first, one JSON event each', async () => {
  const { url, client } = await startRedis();
  const log = startAgent(url);
  for (const n of range(2500)) log.info(`event ${n}`, { n });
  expect(await log.flush()).toBe(true);
  const entries = (await client.lrange(LIST, 0, -1)).map((entry) => JSON.parse(entry));
  expect(entries.map((entry) => entry.fields.n)).toEqual(range(1000, 1500).reverse());
  expect(entries[0]).toMatchObject({ level: 'info', host: 'web-01', service: 'shop', message: 'event 2499' });
  expect(log.stats()).toEqual({ sent: 2500, buffered: 0, dropped: 0 });
});

test('a lone event leaves without a flush', async () => {
  const { url, client } = await startRedis();
  startAgent(url).warn('alone');
  await expect.poll(() => client.llen(LIST)).toBe(1);
});

test('the stream transport leaves the list alone', async () => {
  const { url, client } = await startRedis();
  const log = startAgent(url, { transport: 'stream' });
  log.info('streamed');
  await log.flush();
  expect(await client.exists(LIST)).toBe(0);
  expect(await stored(url)).toMatchObject([{ message: 'streamed' }]);
});

describe.each(['list', 'stream'])('by %s', (transport) => {
  test('lost replies neither repeat nor reorder events', async () => {
    const redis = await startRedis();
    const proxy = await new FaultProxy().start(redis.port);
    const bursts = fc.array(fc.integer({ min: 1, max: 1500 }), { minLength: 1, maxLength: 6 });
    await fc.assert(
      fc.asyncProperty(bursts, fc.array(fc.boolean(), { minLength: 3, maxLength: 6 }), async (sizes, losses) => {
        await redis.client.flushall();
        const fates = [...losses];
        proxy.losesReply = () => fates.shift() ?? false;
        const log = startAgent(proxy.redisUrl, { transport });
        let logged = 0;
        for (const size of sizes) {
          for (const _ of range(size)) log.info(`${logged++}`);
          await redis.client.ping();
        }
        expect(await log.close(20_000)).toBe(true);
        expect((await stored(redis.url)).map((event) => event.message)).toEqual(range(logged).map(String));
      }),
      { numRuns: 12 },
    );
  });
});

test('while Redis is away the least severe events are dropped first, and counted exactly', async () => {
  const redis = await startRedis();
  await redis.child.kill();
  const problems = [];
  const log = startAgent(redis.url, { maxBufferBytes: 256 * 1024, onProblem: (message) => problems.push(message) });
  for (const n of range(50_000)) log[n % 100 === 0 ? 'error' : n % 2 ? 'debug' : 'info']('event', { n });
  await until(() => problems.length > 0);
  await redis.start();
  expect(await log.flush(20_000)).toBe(true);

  const records = await stored(redis.url);
  const events = records.filter((record) => !record.gap);
  const reported = records.reduce((sum, record) => sum + (record.gap?.count ?? 0), 0);
  expect(events.length + reported).toBe(50_000);
  expect(log.stats()).toEqual({ sent: events.length, buffered: 0, dropped: reported });
  expect(events.filter((event) => event.level === 'error')).toHaveLength(500);
  expect(events.map((event) => event.fields.n)).toEqual(events.map((event) => event.fields.n).sort((a, b) => a - b));
  expect(records[0]).toMatchObject({ gap: { reason: 'agent buffer full' }, host: 'web-01', service: 'shop' });
  expect(problems).toEqual([expect.stringContaining(`Cannot reach Redis at 127.0.0.1:${redis.port}`)]);
});

test('a million events with no Redis leave the app alive and its memory capped', async () => {
  const redis = await startRedis();
  await redis.child.kill();
  const app = script(
    `const log = createAgent();
    for (let n = 0; n < 1e6; n++) {
      log.info('an event of an ordinary size, logged while Redis is away', { n });
      if (n % 1e4 === 0) await new Promise(setImmediate);
    }
    gc(); await new Promise(setImmediate); gc();
    const { heapUsed, arrayBuffers } = process.memoryUsage();
    console.log('held', heapUsed + arrayBuffers);
    await log.close(30_000);`,
    { env: { REDTAIL_REDIS: redis.url, NODE_OPTIONS: '--expose-gc' } },
  );
  expect(Number((await app.printed(/held (\d+)/))[1])).toBeLessThan(56 * 2 ** 20);
  await redis.start();
  expect(await app.ended).toBe(0);
  expect((await stored(redis.url)).reduce((sum, record) => sum + (record.gap?.count ?? 1), 0)).toBe(1e6);
});

test('a full Redis is waited for, without leaking connections', async () => {
  const { url, client } = await startRedis('--maxmemory', '1');
  const problems = [];
  const log = startAgent(url, { onProblem: (message) => problems.push(message) });
  log.error('kept');
  await until(async () => Number(/errorstat_OOM:count=(\d+)/.exec(await client.info('errorstats'))?.[1]) >= 4);
  expect(Number(/connected_clients:(\d+)/.exec(await client.info('clients'))[1])).toBeLessThanOrEqual(3);
  await client.config('SET', 'maxmemory', 0);
  expect(await log.flush()).toBe(true);
  expect(await stored(url)).toMatchObject([{ message: 'kept' }]);
  expect(problems).toEqual([expect.stringContaining('has reached maxmemory')]);
});

test('events logged after close are counted as dropped', async () => {
  const log = startAgent((await startRedis()).url);
  log.info('in time');
  await log.close();
  log.info('too late');
  expect(log.stats()).toEqual({ sent: 1, buffered: 0, dropped: 1 });
});

test.each(['there', 'away'])('the agent does not keep its process alive while Redis is %s', async (state) => {
  const redis = await startRedis();
  if (state === 'away') await redis.child.kill();
  const app = script("createAgent().info('hello');", { env: { REDTAIL_REDIS: redis.url } });
  expect(await app.ended).toBe(0);
});
