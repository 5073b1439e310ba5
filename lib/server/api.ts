import type { IncomingMessage, ServerResponse } from 'node:http';
import { idOfLine } from '../event/record';
import type { Feed } from '../live/feed';
import { readPage } from '../live/page';
import type { Setup } from '../protocol/http';
import type { Connection } from '../redis/connection';
import { explainFailure } from '../redis/failure';
import type { Keys } from '../redis/keys';
import { readListPage } from '../redis/list-page';
import { HttpError, sendJson, sendJsonText } from './reply';
import { eventsParameters, listParameters } from './requests';

const PAGE_BYTES = 32 * 1024 * 1024;
const READY_WITHIN_MS = 2000;

export interface Call {
  request: IncomingMessage;
  response: ServerResponse;
  /** Those left empty are absent. */
  parameters: Record<string, string>;
  /** Aborts when the client goes away. */
  signal: AbortSignal;
}

export interface Route {
  /** Whether it answers without a token. */
  open?: boolean;
  handle(call: Call): Promise<void> | void;
}

/** Keyed by `METHOD /path`. */
export type Routes = Record<string, Route>;

export interface ApiParts {
  feed: Feed;
  redis: Connection;
  redisUrl: string;
  keys: Keys;
  setup: Setup;
}

async function isReady(feed: Feed): Promise<boolean> {
  const late = new Promise<boolean>((resolve) => setTimeout(resolve, READY_WITHIN_MS, false).unref());
  return (await Promise.race([feed.catchUp(), late])) && feed.problem === null;
}

export function apiRoutes({ feed, redis, redisUrl, keys, setup }: ApiParts): Routes {
  return {
    'GET /healthz': { open: true, handle: ({ response }) => sendJson(response, 200, { ok: true }) },

    'GET /readyz': {
      open: true,
      async handle({ response }) {
        if (!(await isReady(feed))) throw new HttpError(503, 'The feed is not current with Redis.');
        sendJson(response, 200, { ok: true });
      },
    },

    'GET /api/events': {
      async handle({ response, parameters, signal }) {
        const { rows, more } = await readPage(feed, eventsParameters.parse(parameters), PAGE_BYTES, signal);
        const lines = rows.toString().split('\n').slice(0, -1);
        const next = more ? idOfLine(lines[0] as string) : null;
        sendJsonText(response, 200, `{"events":[${lines.reverse().join(',')}],"next":${JSON.stringify(next)}}`);
      },
    },

    'GET /api/list': {
      async handle({ response, parameters }) {
        const { page, size } = listParameters.parse(parameters);
        const list = await readListPage(redis, keys, page, size).catch((error: unknown) => {
          throw new HttpError(503, explainFailure(error, redisUrl));
        });
        sendJson(response, 200, list);
      },
    },

    'GET /api/setup': { handle: ({ response }) => sendJson(response, 200, setup) },
  };
}
