import fc from 'fast-check';
import { expect, test } from 'vitest';
import { recordsOf, startAgent, startFeed, storyOf } from '../support/feed';
import { LIST, STREAM, startRedis } from '../support/redis';
import { range, until } from '../support/wait';

const UNKNOWN_LOSS = { count: null, reason: 'list trimmed before it was read' };

test('plain entries arrive without being asked for, and stay in the list', async () => {
  const { url, client } = await startRedis();
  const feed = await startFeed(url);
  await client.lpush(LIST, 'one', '{"level":"error","message":"two","orderId":7}', 'three\nlines\nlong');
  await until(() => feed.window.endRow === 3);
  expect(await recordsOf(feed)).toMatchObject([
    { level: 'unknown', message: 'one' },
    { level: 'error', message: 'two', fields: { orderId: 7 } },
    { message: 'three\nlines\nlong' },
  ]);
  expect(await client.lrange(LIST, 0, -1)).toEqual([
    'three\nlines\nlong',
    '{"level":"error","message":"two","orderId":7}',
    'one',
  ]);
});

test('identical entries each arrive once, also in a full list', async () => {
  const { url, client } = await startRedis();
  const feed = await startFeed(url);
  for (const count of [1, 500, 499, 1, 500, 3]) {
    await client
      .multi()
      .lpush(LIST, ...Array(count).fill('same'))
      .ltrim(LIST, 0, 999)
      .exec();
    await feed.catchUp();
  }
  expect(await storyOf(feed)).toEqual(Array(1504).fill('same'));
});

test('a producer that never trims loses nothing, and its list is trimmed once read', async () => {
  const { url, client } = await startRedis();
  await client.lpush(LIST, ...range(3500).map((n) => `line ${n}`));
  expect(await storyOf(await startFeed(url))).toEqual(range(3500).map((n) => `line ${n}`));
  expect(await client.llen(LIST)).toBe(1000);
});

test('a producer that trims past the tail leaves a gap of unknown size', async () => {
  const { url, client } = await startRedis();
  const feed = await startFeed(url);
  await client.lpush(LIST, 'first');
  await feed.catchUp();
  await client.multi().lpush(LIST, 'a', 'b', 'c', 'd').ltrim(LIST, 0, 1).exec();
  expect(await storyOf(feed)).toEqual(['first', UNKNOWN_LOSS, 'c', 'd']);
});

test('a malformed entry becomes a row and the tail goes on', async () => {
  const { url, client } = await startRedis();
  const feed = await startFeed(url);
  const odd = ['{"broken":', '', '42', 'null', '\x1e"x"', '{"gap":7}', '{"__proto__":{"a":1}}', '['.repeat(100_000)];
  await client.lpush(
    LIST,
    ...odd,
    Buffer.from([0xff, 0xfe, 0x00]),
    `${'{"a":'.repeat(9000)}1${'}'.repeat(9000)}`,
    'after',
  );
  const story = await storyOf(feed);
  expect(story).toHaveLength(odd.length + 3);
  expect([story[0], story.at(-1)]).toEqual(['{"broken":', 'after']);
});

test('a plain XADD arrives, in order with batches', async () => {
  const { url, client } = await startRedis();
  const feed = await startFeed(url);
  const log = startAgent(url, { transport: 'stream' });
  await client.xadd(STREAM, '*', 'level', 'error', 'message', 'boom');
  log.info('from the agent');
  await log.flush();
  await client.xadd(STREAM, '*', 'data', '{"level":"warn","msg":"nested"}');
  expect(await recordsOf(feed)).toMatchObject([
    { level: 'error', message: 'boom' },
    { level: 'info', message: 'from the agent' },
    { level: 'warn', message: 'nested' },
  ]);
});

test('two nodes copy each entry once and give it the same id', async () => {
  const { url, client } = await startRedis();
  const feeds = [await startFeed(url), await startFeed(url)];
  for (const n of range(300)) await client.lpush(LIST, `line ${n % 3}`);
  const [first, second] = await Promise.all(feeds.map(recordsOf));
  expect(first.map((event) => event.message)).toEqual(range(300).map((n) => `line ${n % 3}`));
  expect(second).toEqual(first);
});

test('any mix of agents, plain producers and absences of the admin app delivers each event once, in order', async () => {
  const { url, client } = await startRedis();
  const step = fc.oneof(
    fc.record({ agent: fc.integer({ min: 1, max: 45 }) }),
    fc.record({ plain: fc.array(fc.constantFrom('a', 'b', 'c'), { minLength: 1, maxLength: 8 }) }),
    fc.constant({ visit: true }),
  );
  await fc.assert(
    fc.asyncProperty(fc.array(step, { maxLength: 25 }), async (steps) => {
      await client.flushall();
      const log = startAgent(url, { listLength: 20 });
      const logged = [];
      const visit = async () => {
        const feed = await startFeed(url, { listLength: 20 });
        const story = await storyOf(feed);
        feed.stop();
        expect(story).toEqual(logged);
      };
      for (const { agent, plain } of steps) {
        if (agent) {
          for (const n of range(agent)) log.info(`m${n % 2}`);
          logged.push(...range(agent).map((n) => `m${n % 2}`));
          await log.flush();
          expect(await client.llen(LIST)).toBeLessThanOrEqual(20);
        } else if (plain) {
          logged.push(...plain);
          await client.lpush(LIST, ...plain);
        } else await visit();
      }
      await visit();
      await log.close();
    }),
    { numRuns: 60 },
  );
});
