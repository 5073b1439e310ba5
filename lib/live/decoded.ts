import type { LogEvent } from '../event/event';
import { parseRecord } from '../event/record';
import type { Subject } from '../query/match';
import type { Segment } from './segment';

const CACHED_SEGMENTS = 2;

class Row implements Subject {
  readonly kind: number;
  #line: string | undefined;
  #event: LogEvent | undefined;

  constructor(
    private readonly segment: Segment,
    private readonly index: number,
  ) {
    this.kind = segment.kinds[index] as number;
  }

  get line(): string {
    this.#line ??= this.segment.line(this.index);
    return this.#line;
  }

  get event(): LogEvent {
    this.#event ??= parseRecord(this.line) as LogEvent;
    return this.#event;
  }
}

/** Lets every query that reads the newest rows share one decoding and one parse of each. */
export class DecodedRows {
  #cache: { segment: Segment; rows: Row[] }[] = [];

  /** `shared` is false where no other query is likely to come by soon. */
  row(segment: Segment, index: number, shared: boolean): Subject {
    if (!shared) return new Row(segment, index);
    let cached = this.#cache.find((entry) => entry.segment === segment);
    if (!cached) {
      cached = { segment, rows: [] };
      this.#cache = [cached, ...this.#cache.slice(0, CACHED_SEGMENTS - 1)];
    }
    cached.rows[index] ??= new Row(segment, index);
    return cached.rows[index];
  }
}
