import type { Page, PageRequest } from '../protocol/socket';
import type { Feed } from './feed';
import { Pace } from './pace';
import { pickBackward, pickForward } from './rows';

/** The matches next to an event, or the newest ones. Throws a `QueryError`. */
export async function readPage(
  feed: Feed,
  request: PageRequest,
  maxBytes: number,
  signal: AbortSignal,
): Promise<Page<Buffer>> {
  const { window } = feed;
  const view = feed.views.open(request);
  await feed.current();
  const limit = { rows: request.limit, bytes: maxBytes };
  const pace = new Pace(signal);
  if (request.after !== undefined) {
    const { rows, full } = await pickForward(view, window.rowAfter(request.after), window.endRow, limit, pace);
    return { rows: rows.bytes(), more: full };
  }
  const toRow = request.before === undefined ? window.endRow : window.rowFrom(request.before);
  const { rows, left } = await pickBackward(view, window.firstRow, toRow, limit, pace);
  return { rows: rows.bytes(), more: left > 0 };
}
