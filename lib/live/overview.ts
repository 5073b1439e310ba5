import type { Overview } from '../protocol/console';
import type { Filter } from '../protocol/socket';
import { axisOfWindow, axisOver } from './axis';
import { countSegments } from './count';
import type { Feed } from './feed';
import { Pace } from './pace';
import { Tally } from './tally';

const NEW_FOR_MS = 10 * 60_000;
/** What comes with a log's first events is not news. */
const SETTLING_MS = 3000;
/** An event's own time is a little before its arrival. */
const ARRIVAL_SLACK_MS = 1000;

export interface OverviewRequest extends Filter {
  facets: string[];
  patterns: boolean;
}

/** Throws a `QueryError`. */
export async function readOverview(feed: Feed, request: OverviewRequest, signal: AbortSignal): Promise<Overview> {
  const { window, labeller } = feed;
  const view = feed.views.open(request);
  await feed.current();
  const pace = new Pace(signal);
  await labeller.countSources(pace);
  const nowMs = Date.now();
  const { sinceMs, untilMs = nowMs + 1 } = request;
  const hasRange = (sinceMs ?? request.untilMs) !== undefined;
  const whole = axisOfWindow(window, nowMs);
  const axis = hasRange ? axisOver(Math.min(sinceMs ?? whole.fromMs, untilMs - 1), untilMs) : whole;
  const tally = new Tally(axis, request.facets, request.patterns);
  const segments = [...window.segments];
  await countSegments(tally, view, segments, feed, pace);
  const newSinceMs = Math.max(
    (sinceMs ?? nowMs - NEW_FOR_MS) - ARRIVAL_SLACK_MS,
    (labeller.sinceMs ?? nowMs) + SETTLING_MS,
  );
  return tally.overview(hasRange ? null : (segments[0]?.arrivalMs(0) ?? null), newSinceMs);
}
