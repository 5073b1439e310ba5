// Wires the admin app together.

import { mkdir } from 'node:fs/promises';
import { createServer, type IncomingHttpHeaders, type RequestListener } from 'node:http';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { Access } from '../auth/access';
import { foreignReason } from '../auth/origin';
import { ensureToken } from '../auth/token';
import { Feed } from '../live/feed';
import { type Connection, createConnection, open } from '../redis/connection';
import { explainFailure } from '../redis/failure';
import { keysOf } from '../redis/keys';
import { accessRoutes } from './access-routes';
import type { Config } from './config';
import { feedRoutes } from './feed-routes';
import { healthRoutes } from './health-routes';
import { createHandler } from './http';
import { ingestRoutes } from './ingest-routes';
import { startInputs } from './inputs';
import { listen } from './listen';
import { startPages } from './pages';
import { startPrivateRedis } from './private-redis';
import { sendError } from './reply';
import { attachSocket } from './socket';
import { teamRoutes } from './team-routes';
import { startWorkers } from './workers';

export interface RunningServer {
  url: string;
  token: string;
  redisUrl: string;
  stop(): Promise<void>;
}

type Cleanup = () => unknown;

/** Waits for a Redis that is still loading its data. */
async function untilLoaded(redis: Connection): Promise<void> {
  while (/^loading:1/m.test(await redis.info('persistence').catch(() => '')))
    await new Promise((resolve) => setTimeout(resolve, 100));
}

async function startFeed(
  config: Config,
  redisUrl: string,
  cleanups: Cleanup[],
): Promise<{ feed: Feed; redis: Connection }> {
  const keys = keysOf(config.key);
  const redis = createConnection(redisUrl);
  const feed = new Feed({ ...config, redis: redisUrl, commands: redis, keys });
  cleanups.push(
    () => redis.disconnect(),
    () => feed.stop(),
  );
  try {
    await open(redis);
    await untilLoaded(redis);
    await feed.start();
  } catch (error) {
    throw new Error(explainFailure(error, redisUrl));
  }
  feed.on('status', () => config.say(feed.problem ?? 'Redis is back.'));
  return { feed, redis };
}

function withoutPassword(redisUrl: string): string {
  const url = new URL(redisUrl);
  if (url.password) url.password = 'PASSWORD';
  url.search = '';
  return url.href;
}

async function start(config: Config, cleanups: Cleanup[]): Promise<Omit<RunningServer, 'stop'>> {
  // The port comes first: a busy one should fail before anything else has been touched.
  let handle: RequestListener = (_request, response) => sendError(response, 503, { message: 'Redtail is starting.' });
  const http = createServer((request, response) => handle(request, response));
  const url = await listen(http, config.host, config.port);
  cleanups.push(() => http.close().closeAllConnections());

  await mkdir(config.dataDir, { recursive: true, mode: 0o700 });
  const token = config.token ?? ensureToken(config.dataDir);
  let redisUrl = config.redis;
  if (!redisUrl) {
    const privateRedis = await startPrivateRedis(config);
    cleanups.push(() => privateRedis.stop());
    redisUrl = privateRedis.url;
  }
  const { feed, redis } = await startFeed(config, redisUrl, cleanups);

  const workers = await startWorkers(config, feed, redis, redisUrl, url);
  cleanups.push(() => workers.stop());
  await startInputs(config, workers, redisUrl, (input) => cleanups.push(() => input.stop()));

  const ownNames = ['localhost', config.host.toLowerCase(), hostname().toLowerCase()];
  const guards = {
    redisUrl,
    access: new Access(token, workers.tokens),
    foreignReason: (headers: IncomingHttpHeaders) => foreignReason(headers, ownNames, config.publicUrl),
    onError: (error: unknown) => config.say(`Unexpected failure: ${(error as Error).stack ?? error}`),
  };
  const setup = {
    redis: config.redis ? withoutPassword(redisUrl) : redisUrl,
    key: config.key,
    syslogPort: config.syslog[0]?.port,
    command: ['node', join(config.packageDir, 'dist', 'redtail.js')],
  };
  const routes = {
    ...healthRoutes(feed),
    ...feedRoutes(workers),
    ...teamRoutes(workers),
    ...ingestRoutes(workers, config, redisUrl),
    ...accessRoutes(workers.tokens, setup),
  };
  const pages = startPages(config.packageDir, config.dev);
  handle = createHandler({ ...guards, routes, pages, secure: config.publicUrl?.protocol === 'https:' });
  const io = attachSocket(http, { ...guards, ...workers });
  http.on('upgrade', (request, socket, head) => {
    if (request.url?.startsWith('/socket.io/')) return;
    if (pages.owns(request.url ?? '') && !guards.foreignReason(request.headers)) pages.upgrade(request, socket, head);
    else socket.destroy();
  });
  cleanups.push(() => io.engine.close());
  return { url, token, redisUrl };
}

/** Rejects with one line for the operator when the server cannot start. */
export async function startServer(config: Config): Promise<RunningServer> {
  const cleanups: Cleanup[] = [];
  const stop = async (): Promise<void> => {
    for (const cleanup of cleanups.splice(0).reverse()) await cleanup();
  };
  try {
    return { ...(await start(config, cleanups)), stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
