import { once } from 'node:events';
import { createServer } from 'node:http';
import express from 'express';
import { expect, test } from 'vitest';
import { logErrors, logRequests } from '../../agent/adapters/http';
import { defer } from '../support/cleanup';
import { startAgent, stored } from '../support/feed';
import { startRedis } from '../support/redis';
import { range, until } from '../support/wait';

async function serve(createHandler) {
  const redis = await startRedis();
  const log = startAgent(redis.url);
  const server = createServer(createHandler(log)).listen(0, '127.0.0.1');
  await once(server, 'listening');
  defer(() => server.close().closeAllConnections());
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    events: (count) => until(() => log.stats().sent >= count).then(() => stored(redis.url)),
  };
}

test('node:http requests are logged, with a level that follows the status', async () => {
  const { url, events } = await serve((log) => {
    const logged = logRequests(log);
    return (request, response) =>
      logged(request, response, () => response.writeHead(Number(request.url.slice(1))).end());
  });
  for (const status of [200, 404, 503]) await fetch(`${url}/${status}`);
  const fields = {
    method: 'GET',
    path: '/200',
    status: 200,
    durationMs: expect.any(Number),
    requestId: expect.any(String),
  };
  expect(await events(3)).toMatchObject([
    { level: 'info', message: 'GET /200 200', fields },
    { level: 'warn' },
    { level: 'error' },
  ]);
});

test("an Express error is part of its request's event, and secrets in the query are masked", async () => {
  const { url, events } = await serve((log) => {
    const fail = () => {
      throw new Error('on fire');
    };
    return express().use(logRequests(log)).use('/api', express.Router().get('/pay', fail)).use(logErrors);
  });
  await fetch(`${url}/api/pay?page=2&access_token=hunter2&Password=hunter2`);
  const [event] = await events(1);
  expect(event.fields).toMatchObject({
    path: '/api/pay',
    query: '?page=2&access_token=[masked]&Password=[masked]',
    err: { message: 'on fire', stack: expect.stringContaining('http.test.ts') },
  });
});

test('events logged during overlapping requests carry their own request and trace ids', async () => {
  const { url, events } = await serve((log) =>
    express()
      .use(logRequests(log), express.json())
      .post('/', (request, response) =>
        setImmediate(() => {
          log.info('inside', request.body);
          response.end();
        }),
      ),
  );
  const traceOf = (n) => `${n + 1}`.padStart(32, 'a');
  const send = (n) => {
    const ids = { 'x-request-id': `r${n}`, traceparent: `00-${traceOf(n)}-00f067aa0ba902b7-01` };
    return fetch(url, { method: 'POST', headers: { ...ids, 'content-type': 'application/json' }, body: `{"n":${n}}` });
  };
  await Promise.all(range(20).map(send));
  const inside = (await events(40)).filter((event) => event.message === 'inside').map((event) => event.fields);
  expect(inside.sort((a, b) => a.n - b.n)).toEqual(
    range(20).map((n) => ({ requestId: `r${n}`, traceId: traceOf(n), n })),
  );
});

test('a request that the client gives up is logged as aborted', async () => {
  const abort = new AbortController();
  const { url, events } = await serve((log) => express().use(logRequests(log), () => abort.abort()));
  await expect(fetch(`${url}/slow`, { signal: abort.signal })).rejects.toThrow();
  expect(await events(1)).toMatchObject([{ level: 'warn', message: 'GET /slow aborted', fields: { aborted: true } }]);
});
