import { type GapRecord, isGap } from '../event/event';
import type { Counts, Filter, Frame, Refusal } from '../protocol/socket';
import { baseUrl } from './api';
import { decodeRows, type Row } from './row';
import { type ConnectionState, Subscriber } from './subscriber';

const PAGE_ROWS = 200;
const LIVE_ROWS = 1000;
const PAUSED_ROWS = 5000;
const MAX_CHARS = 16_000_000;
/** Nobody can read a screen that changes more often than this, and in a storm even less often. */
const CALM_REDRAW_MS = 25;
const STORM_REDRAW_MS = 80;
const STORM_ROWS = 150;

export interface FeedState {
  /** An unbroken run of the matches. What lies outside it loads on demand. */
  rows: readonly Row[];
  loaded: boolean;
  hasOlder: boolean;
  following: boolean;
  /** Matches that came after `rows`, while not following. */
  newer: number;
  counts: Counts | undefined;
  /** Gaps that this viewer alone has had. */
  missed: readonly GapRecord[];
  connection: ConnectionState;
  refusal: Refusal | undefined;
}

/** At most `maxRows` from one end, and fewer if they are huge. */
function keep(rows: readonly Row[], maxRows: number, end: 'newest' | 'oldest'): readonly Row[] {
  let count = 0;
  for (let chars = 0; count < Math.min(rows.length, maxRows) && chars < MAX_CHARS; count++) {
    chars += (rows[end === 'newest' ? rows.length - 1 - count : count] as Row).line.length;
  }
  return end === 'newest' ? rows.slice(rows.length - count) : rows.slice(0, count);
}

/** The rows of the live feed, for `useSyncExternalStore`. */
export class FeedStore {
  #state: FeedState = {
    rows: [],
    loaded: false,
    hasOlder: false,
    following: true,
    newer: 0,
    counts: undefined,
    missed: [],
    connection: { state: 'connecting' },
    refusal: undefined,
  };
  /** What is on screen. It trails `#state` by a redraw at most. */
  #shown: FeedState = this.#state;
  readonly #listeners = new Set<() => void>();
  #subscriber: Subscriber<ArrayBuffer> | undefined;
  #acknowledgements: (() => void)[] = [];
  #redrawAt = 0;
  #rowsSinceRedraw = 0;
  #paging = false;
  /** Changes whenever `rows` starts afresh, which outdates a page on its way. */
  #generation = 0;

  subscribe = (listener: () => void): (() => void) => {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  };

  snapshot = (): FeedState => this.#shown;

  connect(): () => void {
    const subscriber = new Subscriber<ArrayBuffer>(baseUrl(), undefined, {
      onFrame: (frame, rows, acknowledge, isFirst) => this.#receive(frame, decodeRows(rows), acknowledge, isFirst),
      onConnection: (connection) => this.#show({ connection }),
      onRefusal: (refusal) => this.#show({ refusal }),
    });
    this.#subscriber = subscriber;
    return () => subscriber.close();
  }

  setFilter(filter: Filter): void {
    this.#show({ refusal: undefined });
    this.#subscriber?.subscribe({ ...filter, last: PAGE_ROWS, maxRows: LIVE_ROWS });
  }

  /** Holds exactly the rows that are on screen. */
  pause = (): void => {
    if (!this.#state.following || this.#shown.rows.length === 0) return;
    const { rows, hasOlder } = this.#shown;
    this.#show({ following: false, rows, hasOlder, newer: this.#rowsSinceRedraw });
  };

  follow = (): void => {
    const active = this.#subscriber?.active;
    if (this.#state.following || !active) return;
    if (this.#state.newer === 0) this.#show({ following: true });
    else this.#subscriber?.subscribe(active);
  };

  loadOlder = async (): Promise<void> => {
    const before = this.#state.rows.find((row) => row.id)?.id;
    if (this.#state.following || !this.#state.hasOlder || !before) return;
    await this.#load({ before }, (page, more) => {
      const all = [...page, ...this.#state.rows];
      const rows = keep(all, PAUSED_ROWS, 'oldest');
      return { rows, hasOlder: more, newer: this.#state.newer + all.length - rows.length };
    });
  };

  /** For a reader who has reached the last row: the next page, or back to live when that is all there is. */
  loadNewer = async (): Promise<void> => {
    const after = this.#state.rows.findLast((row) => row.id)?.id;
    if (this.#state.newer <= PAGE_ROWS || !after) return this.follow();
    await this.#load({ after }, (page, more) => {
      const all = [...this.#state.rows, ...page];
      const rows = keep(all, PAUSED_ROWS, 'newest');
      const newer = more ? Math.max(this.#state.newer - page.length, 1) : 1;
      return { rows, newer, hasOlder: this.#state.hasOlder || rows.length < all.length };
    });
  };

  async #load(
    anchor: { before: string } | { after: string },
    merge: (page: Row[], more: boolean) => Partial<FeedState>,
  ): Promise<void> {
    const subscriber = this.#subscriber;
    if (this.#paging || !subscriber?.active) return;
    const generation = this.#generation;
    this.#paging = true;
    // After a failure, which the connection state shows, the next scroll asks again.
    const page = await subscriber.page({ ...subscriber.active, ...anchor, limit: PAGE_ROWS }).catch(() => undefined);
    this.#paging = false;
    if (page && generation === this.#generation && !this.#state.following)
      this.#show(merge(decodeRows(page.rows), page.more));
  }

  #receive({ skipped, counts }: Frame, arrived: Row[], acknowledge: () => void, isFirst: boolean): void {
    const state = this.#state;
    const own = arrived[0] && !arrived[0].id ? arrived[0].record : undefined;
    const missed = own && isGap(own) ? [...state.missed.slice(-99), own] : state.missed;
    this.#acknowledgements.push(acknowledge);
    if (isFirst) {
      this.#generation++;
      this.#rowsSinceRedraw = 0;
      this.#show({ rows: arrived, loaded: true, hasOlder: skipped > 0, following: true, newer: 0, counts });
    } else if (state.following) {
      const all = skipped > 0 ? arrived : [...state.rows, ...arrived];
      const rows = arrived.length > 0 ? keep(all, LIVE_ROWS, 'newest') : state.rows;
      this.#rowsSinceRedraw += skipped + arrived.length;
      this.#state = {
        ...state,
        rows,
        counts,
        missed,
        hasOlder: state.hasOlder || skipped > 0 || rows.length < all.length,
      };
    } else {
      this.#state = { ...state, counts, missed, newer: state.newer + skipped + arrived.length };
    }
    if (this.#acknowledgements.length === 1) setTimeout(() => this.#redraw(), this.#redrawAt - performance.now());
  }

  /** Frames are acknowledged only once drawn, so the server never sends faster than the screen can show. */
  #redraw(): void {
    const isCalm = this.#state.following && this.#rowsSinceRedraw < STORM_ROWS;
    this.#redrawAt = performance.now() + (isCalm ? CALM_REDRAW_MS : STORM_REDRAW_MS);
    this.#show({});
    for (const acknowledge of this.#acknowledgements.splice(0)) acknowledge();
  }

  #show(change: Partial<FeedState>): void {
    this.#state = { ...this.#state, ...change };
    this.#shown = this.#state;
    this.#rowsSinceRedraw = 0;
    for (const listener of this.#listeners) listener();
  }
}
