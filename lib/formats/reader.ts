// Turns the lines of one input into events, joining those that belong together.

import { stripAnsi } from '../event/ansi';
import type { Draft } from '../event/event';
import type { Context, Reading } from './context';
import { Continuation } from './continuation';
import { type Envelope, unwrap } from './envelope';
import { containerEnvelope, parseObject, readBare } from './line';
import { readStructured } from './structured';

/** Past either limit the next line starts an event of its own, so that nothing has to be cut. */
const MAX_JOINED_LINES = 2000;
const MAX_JOINED_CHARS = 128 * 1024;
const MAX_PARTIAL_CHARS = 8 * 1024 * 1024;
/** java.util.logging writes the time and the method on one line, and the level and message on the next. */
const JAVA_METHOD = /^[\w$]+(?:\.[\w$]+)+ [\w$<>]+$|^[A-Z][\w$]* (?:main|run)$/;

export interface InputLine {
  text: string;
  /** Its size in the input, if `text` is only its beginning. */
  originalBytes?: number;
}

interface OpenEvent<Line> extends Reading {
  first: Line;
  envelope: Envelope | undefined;
  continuation: Continuation;
  lines: number;
  /** Blank lines, which are part of the event only if it goes on after them. */
  blanks: number;
}

export class EventReader<Line extends InputLine> {
  #open: OpenEvent<Line> | undefined;
  #partial: { first: Line; envelope: Envelope } | undefined;

  constructor(
    readonly context: Context,
    private readonly onEvent: (draft: Draft, first: Line) => void,
  ) {}

  /** The first line that has been pushed but is not yet in an event. */
  get waiting(): Line | undefined {
    return this.#open?.first ?? this.#partial?.first;
  }

  push(line: Line): void {
    const object = parseObject(line.text);
    const envelope = containerEnvelope(line.text, object, this.context);
    if (this.#partial && this.#partial.envelope.fields?.stream !== envelope?.fields?.stream) this.#endPartial();
    if (!envelope) return this.#add(line, line.text, object, undefined);
    if (this.#partial) this.#partial.envelope.message += envelope.message;
    else this.#partial = { first: line, envelope };
    if (!envelope.partial || this.#partial.envelope.message.length > MAX_PARTIAL_CHARS) this.#endPartial();
  }

  /** Gives up waiting for more lines of the last event. */
  flush(): void {
    const open = this.#open;
    if (!open) return;
    this.#open = undefined;
    // JSON that was printed over several lines.
    const object = open.opening === 'none' && open.lines > 1 ? parseObject(open.draft.message) : undefined;
    const draft = object ? readStructured(object, this.context) : open.draft;
    this.onEvent(open.envelope ? unwrap(open.envelope, draft) : draft, open.first);
  }

  /** The input has ended, so a line that a container split will not be completed either. */
  end(): void {
    this.#endPartial();
    this.flush();
  }

  #endPartial(): void {
    if (!this.#partial) return;
    const { first, envelope } = this.#partial;
    this.#partial = undefined;
    this.#add(first, envelope.message, parseObject(envelope.message), envelope);
  }

  #add(first: Line, text: string, object: ReturnType<typeof parseObject>, envelope: Envelope | undefined): void {
    const open = this.#open;
    if (text.trim() === '') {
      if (open) open.blanks++;
      return;
    }
    const { opening, draft } = readBare(text, object, this.context);
    const isSameStream = open?.envelope?.fields?.stream === envelope?.fields?.stream;
    if (open && isSameStream && !first.originalBytes && this.#join(open, text, { opening, draft })) return;
    this.flush();
    draft.originalBytes = first.originalBytes;
    if (opening === 'record' || first.originalBytes)
      return this.onEvent(envelope ? unwrap(envelope, draft) : draft, first);
    const continuation = new Continuation(stripAnsi(text), opening);
    this.#open = { opening, draft, first, envelope, continuation, lines: 1, blanks: 0 };
  }

  #join(open: OpenEvent<Line>, text: string, next: Reading): boolean {
    const { draft } = open;
    if (open.lines + open.blanks >= MAX_JOINED_LINES || draft.message.length + text.length > MAX_JOINED_CHARS)
      return false;
    if (
      next.opening === 'level' &&
      open.opening === 'time' &&
      draft.level === 'unknown' &&
      JAVA_METHOD.test(draft.message)
    ) {
      open.draft = { ...next.draft, timeMs: draft.timeMs, fields: { ...next.draft.fields, origin: draft.message } };
      return true;
    }
    if (!open.continuation.accepts(stripAnsi(text), next.opening, open.blanks > 0)) return false;
    draft.message += draft.message === '' ? text : '\n'.repeat(open.blanks + 1) + text;
    open.lines += open.blanks + 1;
    open.blanks = 0;
    return true;
  }
}
