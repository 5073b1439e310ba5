import type { FeedRecord } from '../event/event';
import { idOfLine, linesIn, parseRecord } from '../event/record';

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
  return linesIn(decoder.decode(bytes)).map((line) => new Row(line));
}
