import { expect, test } from 'vitest';
import { defer } from '../support/cleanup';
import { startAgent } from '../support/feed';
import { script } from '../support/process';
import { startServer } from '../support/server';
import { moveSlot, startCluster, startSentinelSet } from '../support/topology';
import { range, until } from '../support/wait';
import { faultsIn } from './ledger';

/** Two agents log without a pause while `upheaval` runs. Then every event must be there once, in order. */
async function underLoad(url, upheaval) {
  const server = await startServer({ redis: { url } });
  const viewer = await server.tail('--json');
  const logged = { list: { count: 0 }, stream: { count: 0 }, last: { count: 1 } };
  const agents = ['list', 'stream'].map((transport) => [transport, startAgent(url, { transport, service: transport })]);
  const timer = setInterval(
    () => agents.map(([name, log]) => range(20).map(() => log.error('event', { n: logged[name].count++ }))),
    10,
  );
  defer(() => clearInterval(timer));
  /** Resolves once an event logged from now on has come through from each agent. */
  const flowing = async (label) => {
    const startedAt = performance.now();
    for (const [name, { count }] of Object.entries(structuredClone(logged)).slice(0, 2))
      await until(() => viewer.stdout.includes(`"${name}","message":"event","fields":{"n":${count}}`));
    if (process.env.SHOW_RECOVERY) console.log(`${label}: ${Math.round(performance.now() - startedAt)} ms`);
  };
  await flowing('start');
  await upheaval(flowing);
  clearInterval(timer);
  expect(await Promise.all(agents.map(([, log]) => log.flush(20_000)))).toEqual([true, true]);
  await script("createAgent({ service: 'last' }).info('words', { n: 0 }); process.exit();", {
    env: { REDTAIL_REDIS: url },
  }).ended;
  await viewer.printed(/"words"/);
  const total = logged.list.count + logged.stream.count;
  await until(() => viewer.lines.length > total);
  const records = viewer.lines.map((line) => JSON.parse(line));
  expect([faultsIn(records, logged), records.filter((record) => record.gap)]).toEqual([[], []]);
  await expect.poll(async () => (await server.json('/api/errors')).groups?.[0].count).toBe(total);
}

test.each(['SIGKILL', 'SIGSTOP', 'FAILOVER'])(
  'a Sentinel failover by %s loses and repeats nothing',
  { timeout: 120_000 },
  async (cause) => {
    const { url, master, sentinel, current } = await startSentinelSet();
    await underLoad(url, async (flowing) => {
      if (cause === 'FAILOVER') await until(() => sentinel.call('SENTINEL', 'FAILOVER', 'logs').catch(() => false));
      else master.child.process.kill(cause);
      await until(async () => (await current()) !== master);
      await flowing(`Sentinel, ${cause}`);
    });
  },
);

test('a Cluster failover and a slot move lose and repeat nothing', { timeout: 120_000 }, async () => {
  const { slot, master, replica, others } = await startCluster();
  // A plain URL to any node will do.
  await underLoad(others[0].url, async (flowing) => {
    await master.child.kill();
    await until(async () => (await replica.client.role())[0] === 'master');
    await flowing('Cluster failover');
    await moveSlot(slot, replica, others[0], [others[1]]);
    await flowing('slot move');
  });
});
