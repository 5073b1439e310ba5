import type { FeedRecord } from '../event/event';
import { idOfLine, parseRecord } from '../event/record';

const decoder = new TextDecoder();
let unnamed = 0;

/** One line of the feed. Most are never on screen, so each is parsed when it is first shown. */
export class Row {
  /** Undefined for a gap that concerns this viewer only. */
  readonly id: string | undefined;
  readonly key: string;
  #record: FeedRecord | undefined;

  constructor(readonly line: string) {
    this.id = idOfLine(line);
    this.key = this.id ?? `gap-${unnamed++}`;
  }

  get record(): FeedRecord {
    this.#record ??= parseRecord(this.line);
    return this.#record;
  }
}

export function decodeRows(bytes: ArrayBuffer): Row[] {
  return decoder
    .decode(bytes)
    .split('\n')
    .slice(0, -1)
    .map((line) => new Row(line));
}
