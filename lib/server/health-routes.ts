import type { Feed } from '../live/feed';
import { HttpError } from './reply';
import { jsonRoute, type Routes } from './route';

const READY_WITHIN_MS = 2000;

async function checkReady(feed: Feed): Promise<{ ok: true }> {
  const late = new Promise<boolean>((resolve) => setTimeout(resolve, READY_WITHIN_MS, false).unref());
  if ((await Promise.race([feed.catchUp(), late])) && feed.problem === null) return { ok: true };
  throw new HttpError(503, 'The feed is not current with Redis.');
}

export function healthRoutes(feed: Feed): Routes {
  return {
    'GET /healthz': jsonRoute('nothing', () => ({ ok: true })),
    'GET /readyz': jsonRoute('nothing', () => checkReady(feed)),
  };
}
