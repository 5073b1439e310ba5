// Routes that read the log.

import { nextId } from '../event/id';
import { idOfLine, linesIn } from '../event/record';
import type { Feed } from '../live/feed';
import { sampleFields } from '../live/field-values';
import { readOverview } from '../live/overview';
import { Pace } from '../live/pace';
import { readAll, readPage } from '../live/page';
import type { SourcesReport } from '../protocol/console';
import type { Connection } from '../redis/connection';
import { explainFailure } from '../redis/failure';
import { readHeartbeats } from '../redis/heartbeats';
import type { Keys } from '../redis/keys';
import { readListPage } from '../redis/list-page';
import { sendExport } from './export';
import { HttpError, sendJsonText } from './reply';
import { eventParameters, eventsParameters, exportParameters, listParameters, overviewParameters } from './requests';
import { jsonRoute, type Routes } from './route';

const PAGE_BYTES = 32 * 1024 * 1024;

export interface FeedParts {
  feed: Feed;
  redis: Connection;
  redisUrl: string;
  keys: Keys;
}

export function feedRoutes({ feed, redis, redisUrl, keys }: FeedParts): Routes {
  const unavailable = (error: unknown): never => {
    throw new HttpError(503, explainFailure(error, redisUrl));
  };
  return {
    'GET /api/events': {
      async handle({ response, parameters, signal }) {
        const request = eventsParameters.parse(parameters);
        const { rows, more } = await readPage(feed, request, PAGE_BYTES, signal);
        const lines = linesIn(rows.toString());
        const next = more ? idOfLine(lines.at(request.after ? -1 : 0) as string) : null;
        sendJsonText(response, 200, `{"events":[${lines.reverse().join(',')}],"next":${JSON.stringify(next)}}`);
      },
    },

    'GET /api/event': {
      async handle({ response, parameters, signal }) {
        const { id } = eventParameters.parse(parameters);
        const { rows } = await readPage(feed, { query: '', before: nextId(id), limit: 1 }, PAGE_BYTES, signal);
        if (idOfLine(rows.toString()) !== id) throw new HttpError(404, 'This event has expired: it is no longer kept.');
        sendJsonText(response, 200, rows.toString());
      },
    },

    'GET /api/export': {
      handle({ response, parameters, signal }) {
        const { format, columns, ...filter } = exportParameters.parse(parameters);
        return sendExport(response, readAll(feed, filter, signal), format, columns);
      },
    },

    'GET /api/overview': jsonRoute(({ parameters, signal }) =>
      readOverview(feed, overviewParameters.parse(parameters), signal),
    ),

    'GET /api/fields': jsonRoute(async ({ signal }) => {
      await feed.current();
      return { fields: await sampleFields(feed.window, new Pace(signal)) };
    }),

    'GET /api/sources': jsonRoute(async ({ signal }): Promise<SourcesReport> => {
      const { labeller } = feed;
      const heartbeats = await readHeartbeats(redis, keys).catch(unavailable);
      await feed.current();
      await labeller.countSources(new Pace(signal));
      return { sources: labeller.sources.report(heartbeats, Date.now()), sinceMs: labeller.sinceMs ?? null };
    }),

    'GET /api/list': jsonRoute(({ parameters }) => {
      const { page, size } = listParameters.parse(parameters);
      return readListPage(redis, keys, page, size).catch(unavailable);
    }),
  };
}
