import { describe, expect, test } from 'vitest';
import { Child, freePort, REDTAIL, redtail, script } from '../support/process';
import { LIST } from '../support/redis';
import { startServer, TOKEN } from '../support/server';
import { range, until } from '../support/wait';

function startAgents(server, transport, agents, eventsEach, pauseMs) {
  const code = (agent) => `const log = createAgent({ service: 'a${agent}', transport: '${transport}' });
    for (let n = 0; n < ${eventsEach}; n++) {
      log.info('event', { n });
      if (n % 100 === 99) await new Promise((resolve) => setTimeout(resolve, ${pauseMs}));
    }
    await log.close();`;
  return range(agents).map((agent) => script(code(agent), { env: { REDTAIL_REDIS: server.redis.url } }));
}

async function expectEachOnceInOrder(tail, agents, eventsEach) {
  await until(() => tail.lines.length >= agents * eventsEach);
  const received = range(agents).map(() => []);
  for (const { service, fields } of tail.lines.map((line) => JSON.parse(line)))
    received[service.slice(1)].push(fields.n);
  expect(received.map(String)).toEqual(range(agents).map(() => String(range(eventsEach))));
}

describe.each(['list', 'stream'])('by %s', (transport) => {
  test("200,000 events from 4 processes arrive once each, in each agent's order", async () => {
    const server = await startServer();
    const tail = await server.tail('--json');
    const agents = startAgents(server, transport, 4, 50_000, 0);
    let longest = 0;
    while (agents.some((agent) => agent.isRunning)) longest = Math.max(longest, await server.redis.client.llen(LIST));
    expect(longest).toBe(transport === 'list' ? 1000 : 0);
    await expectEachOnceInOrder(tail, 4, 50_000);
  });

  test('nothing is missed or repeated when the admin app is killed mid-flow', async () => {
    const server = await startServer();
    const tail = await server.tail('--json');
    startAgents(server, transport, 2, 20_000, 15);
    await until(() => tail.lines.length > 2000);
    await server.child.kill();
    await server.start();
    await expectEachOnceInOrder(tail, 2, 20_000);
    expect(tail.stderr).toContain('Connected again.');
  });
});

test('--last starts with earlier matches', async () => {
  const server = await startServer();
  await server.redis.client.lpush(LIST, 'ERROR one', 'ERROR two', 'INFO three', 'ERROR four');
  const tail = await server.tail('level:error', '--last', '2', '--json');
  await server.redis.client.lpush(LIST, 'INFO five', 'ERROR six');
  await expect.poll(() => tail.lines.map((line) => JSON.parse(line).message)).toEqual(['two', 'four', 'six']);
});

test.each([[[]], [['--json']]])('log text cannot control the terminal (%j)', async (flags) => {
  const server = await startServer();
  const hostile = 'a\x1b]0;title\x07\x1b[2J\x1bc\x9b1m\r\x08\u202eb';
  await server.redis.client.lpush(LIST, JSON.stringify({ message: hostile, host: hostile, [hostile]: hostile }));
  const tail = await server.tail('--last', '1', ...flags);
  await until(() => tail.lines.length > 0);
  expect(tail.stdout.trimEnd()).toMatch(/^[ -~]+$/);
});

test('it ends quietly when its reader has seen enough', async () => {
  const server = await startServer();
  await server.redis.client.lpush(LIST, ...range(5000).map((n) => `line ${n} ${'x'.repeat(100)}`));
  const command = [process.execPath, REDTAIL, 'tail', '--url', server.url, '--token', TOKEN, '--last', '5000'];
  const pipeline = new Child('bash', ['-o', 'pipefail', '-c', '"$@" | head -1', 'bash', ...command]);
  expect(await pipeline.ended).toBe(0);
  expect(pipeline.stdout).toContain('line 0 ');
  expect(pipeline.stderr).toMatch(/^Following \S+\n$/);
});

test('a wrong token, address or query ends it with one line', async () => {
  const server = await startServer();
  for (const [child, code, message] of [
    [redtail(['tail', '--url', server.url, '--token', 'wrong']), 1, 'refused the token'],
    [redtail(['tail', '--url', `http://127.0.0.1:${await freePort()}`, '--token', 'x']), 1, 'Cannot reach Redtail'],
    [server.command('tail', 'level:loud'), 2, 'A level is one of'],
  ]) {
    expect([await child.ended, child.stderr]).toEqual([code, expect.stringContaining(message)]);
  }
});
