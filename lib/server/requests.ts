// What clients may ask, checked before anything acts on it.

import { z } from 'zod';
import { isEventId } from '../event/id';
import { MAX_PAGE_EVENTS } from '../protocol/http';
import type { PageRequest, Subscription } from '../protocol/socket';
import { parseMoment } from '../query/range';

const MAX_LAST_EVENTS = 10_000_000;

function wholeNumber(min: number, max: number): z.ZodType<number> {
  const error = `must be a whole number from ${min} to ${max}`;
  return z.coerce.number({ error }).int({ error, abort: true }).min(min, { error }).max(max, { error });
}

const eventId = z.string().refine(isEventId, 'must be an event id, such as `next` from the page before');

const moment = z
  .string()
  .transform((text) => parseMoment(text, Date.now()))
  .pipe(z.number({ error: 'must be a span such as 15m, or an ISO 8601 time' }));

const filter = z.object({ query: z.string(), sinceMs: z.number().optional(), untilMs: z.number().optional() });

export const subscriptionMessage: z.ZodType<Subscription> = filter.extend({
  id: z.number(),
  cursor: z.string().optional(),
  last: wholeNumber(0, MAX_LAST_EVENTS).optional(),
  maxRows: wholeNumber(0, MAX_PAGE_EVENTS).optional(),
});

export const pageMessage: z.ZodType<PageRequest> = filter.extend({
  before: eventId.optional(),
  after: eventId.optional(),
  limit: wholeNumber(1, MAX_PAGE_EVENTS),
});

export const eventsParameters: z.ZodType<PageRequest> = z
  .object({
    q: z.string().default(''),
    since: moment.optional(),
    until: moment.optional(),
    before: eventId.optional(),
    limit: wholeNumber(1, MAX_PAGE_EVENTS).default(100),
  })
  .transform(({ q, since, until, before, limit }) => ({ query: q, sinceMs: since, untilMs: until, before, limit }));

export const listParameters = z.object({
  page: wholeNumber(1, 1_000_000_000).default(1),
  size: wholeNumber(1, 1000).default(50),
});
