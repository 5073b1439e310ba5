import { arrivalMs } from '../event/id';
import { GAP, LEVELS } from '../event/level';
import type { Counts } from '../protocol/socket';
import { compileQuery, type Matcher } from '../query/match';
import type { TimeRange } from '../query/range';
import { clausesOf, type Query } from '../query/tree';
import type { DecodedRows } from './decoded';
import type { Pace } from './pace';
import { SEGMENT_ROWS, type Segment } from './segment';
import type { Window } from './window';

const ROWS_PER_CLOCK_CHECK = 32;

/** Which of one segment's rows match. */
export interface Hits {
  /** For each row, the bit of its kind (see `KindSet`) if it matches, else 0. */
  bits: Uint8Array;
  scanned: number;
  byKind: Uint32Array;
}

/**
 * The rows that match one query and time range, worked out once for all who ask. Severity is left to
 * the asker, so that toggling it costs no matching and the toggles can count what they hide.
 */
export class Selection {
  readonly #hits = new WeakMap<Segment, Hits>();
  readonly #matches: Matcher | undefined;

  constructor(
    readonly window: Window,
    private readonly decoded: DecodedRows,
    query: Query,
    private readonly range: TimeRange,
  ) {
    this.#matches = clausesOf(query).length > 0 ? compileQuery(query) : undefined;
  }

  /** Resolves once the rows that `segment` has now are all matched. */
  async hits(segment: Segment, pace: Pace): Promise<Hits> {
    let hits = this.#hits.get(segment);
    if (!hits) {
      hits = { bits: new Uint8Array(SEGMENT_ROWS), scanned: 0, byKind: new Uint32Array(GAP + 1) };
      this.#hits.set(segment, hits);
    }
    for (const end = segment.count; hits.scanned < end; ) {
      if (pace.isDue) await pace.rest();
      this.#scan(segment, hits, Math.min(end, hits.scanned + (this.#matches ? ROWS_PER_CLOCK_CHECK : SEGMENT_ROWS)));
    }
    return hits;
  }

  /** Matches every row that is held, newest first. */
  async scanAll(pace: Pace): Promise<void> {
    for (const segment of this.window.segments.toReversed()) {
      if (segment.endRow > this.window.firstRow) await this.hits(segment, pace);
    }
  }

  /** Of the rows matched so far. */
  counts(complete: boolean): Counts {
    const { segments } = this.window;
    const levels = LEVELS.map(() => 0);
    let lost = 0;
    let unsizedGaps = 0;
    for (const segment of segments) {
      const byKind = this.#hits.get(segment)?.byKind;
      if (byKind)
        for (let kind = 0; kind < GAP; kind++) levels[kind] = (levels[kind] as number) + (byKind[kind] as number);
      for (const gap of segment.gaps) {
        if (gap.count === null) unsizedGaps++;
        else lost += gap.count;
      }
    }
    const sinceMs = (segments[0] && arrivalMs(segments[0].id(0))) || null;
    return { levels, lost, unsizedGaps, sinceMs, complete };
  }

  #scan(segment: Segment, hits: Hits, end: number): void {
    const { sinceMs = Number.NEGATIVE_INFINITY, untilMs = Number.POSITIVE_INFINITY } = this.range;
    const matches = this.#matches;
    const isRecent = segment.endRow + SEGMENT_ROWS > this.window.endRow;
    for (let index = hits.scanned; index < end; index++) {
      const kind = segment.kinds[index] as number;
      const timeMs = segment.times[index] as number;
      if (timeMs < sinceMs || timeMs >= untilMs) continue;
      // Nobody knows what was in a gap, so every query shows it.
      if (matches && kind !== GAP && !matches(this.decoded.row(segment, index, isRecent))) continue;
      hits.bits[index] = 1 << kind;
      hits.byKind[kind] = (hits.byKind[kind] as number) + 1;
    }
    hits.scanned = Math.max(hits.scanned, end);
  }
}
