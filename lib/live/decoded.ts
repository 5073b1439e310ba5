import type { LogEvent } from '../event/event';
import { parseRecord } from '../event/record';
import { shapeAt } from '../patterns/shape-cache';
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

  get shape(): string {
    return shapeAt(this.segment.bytes, this.segment.lineStart(this.index)).text;
  }

  get event(): LogEvent {
    this.#event ??= parseRecord(this.line) as LogEvent;
    return this.#event;
  }
}

/** Lets every query that reads the newest rows share one decoding and one parse of each. */
export class DecodedRows {
  #text: { segment: Segment; start: number; end: number; text: string } | undefined;
  #cache: { segment: Segment; rows: Row[] }[] = [];

  /** The bytes of the rows `start…end`, a character for each, for a sieve to search. */
  text(segment: Segment, start: number, end: number): string {
    const last = this.#text;
    if (last?.segment === segment && last.start === start && last.end === end) return last.text;
    const text = segment.bytes.toString('latin1', segment.offsets[start], segment.offsets[end]);
    this.#text = { segment, start, end, text };
    return text;
  }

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
