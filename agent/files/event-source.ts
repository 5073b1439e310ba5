import { basename } from 'node:path';
import type { Draft, Source } from '../../lib/event/event';
import { LEVELS } from '../../lib/event/level';
import { DraftEncoder } from '../../lib/event/line';
import type { Context } from '../../lib/formats/context';
import { type Line, LineSplitter } from '../../lib/formats/line-splitter';
import { EventReader } from '../../lib/formats/reader';
import { zoneNamed } from '../../lib/formats/zone';

/** How long an event waits for more of its lines. */
export const QUIET_MS = 250;

export interface ReadingFlags {
  service?: string;
  timezone?: string;
  dateOrder?: 'dmy' | 'mdy';
  maxEventBytes: number;
}

export interface Reading extends ReadingFlags {
  host: string;
  /** Whether events get the field `file`, to tell several inputs apart. */
  namesFile: boolean;
  say(message: string): void;
  onEvent(kind: number, encoded: string, first: Line): void;
}

/** For events that name no host or service of their own. */
export function sourceOf(path: string, { host, service }: Pick<Reading, 'host' | 'service'>): Source {
  const name = path === '-' ? 'stdin' : basename(path);
  return { host, service: service ?? name.replace(/(?<=.)\.(?:log|txt|out|n?d?jsonl?)\b.*$/, '') };
}

/** The bytes of one input, turned into encoded events. */
export class EventSource {
  readonly #context: Context;
  readonly #reader: EventReader<Line>;
  readonly #splitter: LineSplitter;

  /** `path` is `-` for standard input. */
  constructor(path: string, offset: number, reading: Reading) {
    const encoder = new DraftEncoder(sourceOf(path, reading), reading.maxEventBytes);
    this.#context = {
      nowMs: Date.now(),
      zone: reading.timezone ? zoneNamed(reading.timezone) : undefined,
      dayFirst: reading.dateOrder && reading.dateOrder === 'dmy',
      onAmbiguousTime: (text) => {
        this.#context.onAmbiguousTime = undefined;
        reading.say(`${path}: "${text}" could be either of two dates, so it stays in the message. Give --date-order.`);
      },
    };
    this.#reader = new EventReader(this.#context, (draft: Draft, first) => {
      if (reading.namesFile) draft.fields = { file: path, ...draft.fields };
      reading.onEvent(LEVELS.indexOf(draft.level), encoder.encode(draft, this.#context.nowMs), first);
    });
    this.#splitter = new LineSplitter(offset, (line) => this.#reader.push(line));
  }

  /** Everything before this offset is in an event. */
  get settledOffset(): number {
    return this.#reader.waiting?.offset ?? this.#splitter.offset;
  }

  /** Learns from a file's first lines, such as its column names, without making events of them. */
  prime(head: Buffer): void {
    const { onAmbiguousTime, ...context } = this.#context;
    const reader = new EventReader(context, () => {});
    new LineSplitter(0, (line) => reader.push(line)).push(head);
    Object.assign(this.#context, context);
  }

  push(chunk: Buffer): void {
    this.#context.nowMs = Date.now();
    this.#splitter.push(chunk);
  }

  /** No further line is coming for the last event. A line that has not ended still waits. */
  flush(): void {
    this.#reader.flush();
  }

  end(): void {
    this.#splitter.end();
    this.#reader.end();
  }
}
