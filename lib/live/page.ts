import { encodeGap } from '../event/line';
import type { Filter, Page, PageRequest } from '../protocol/socket';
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

const SCAN_LIMIT = { rows: Number.POSITIVE_INFINITY, bytes: 64 * 1024 };

/** Every match that there is now, oldest first, in small pieces. Throws a `QueryError` at once. */
export function readAll(feed: Feed, filter: Filter, signal: AbortSignal): AsyncIterable<Buffer> {
  const { window } = feed;
  const view = feed.views.open(filter);
  return (async function* () {
    await feed.current();
    const pace = new Pace(signal);
    const { endRow } = window;
    for (let row = window.firstRow; row < endRow; ) {
      if (row < window.firstRow) {
        const count = Math.min(window.firstRow, endRow) - row;
        yield Buffer.from(`${encodeGap({ count, reason: 'no longer kept when the export reached them' })}\n`);
        row += count;
        continue;
      }
      const { rows, nextRow } = await pickForward(view, row, endRow, SCAN_LIMIT, pace);
      yield rows.bytes();
      await pace.rest();
      row = nextRow;
    }
  })();
}
