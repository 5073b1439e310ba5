import type { Checkpoint, Checkpoints } from './checkpoints';
import { EventSource, QUIET_MS, type Reading } from './event-source';
import { type LogFile, lengthOf, PRINT_BYTES, printOf } from './log-file';

const READ_BYTES = 128 * 1024;

export function startsAs(head: Buffer, checkpoint: Checkpoint): boolean {
  return printOf(head.subarray(0, lengthOf(checkpoint.head))) === checkpoint.head;
}

/** Whether `file` holds the content that `checkpoint` was taken in, at least as far as it was read. */
export function continues(file: LogFile, checkpoint: Checkpoint): boolean {
  return startsAs(file.head(), checkpoint) && printOf(file.tail(checkpoint.offset)) === checkpoint.tail;
}

/** Reads one open file from its checkpoint on. */
export class Follower {
  /** When it last had something to read. */
  activeAt: number = performance.now();
  #position: number;
  /** The bytes before `#position`. Reading them again shows a truncation, however far the file has regrown. */
  #behind: Buffer;
  readonly #source: EventSource;

  constructor(
    readonly file: LogFile,
    readonly checkpoint: Checkpoint,
    private readonly checkpoints: Checkpoints,
    reading: Reading,
  ) {
    this.#position = checkpoint.offset;
    this.#behind = file.tail(checkpoint.offset);
    this.#source = new EventSource(checkpoint.path, checkpoint.offset, reading);
    if (checkpoint.offset > 0) this.#source.prime(file.head());
  }

  get position(): number {
    return this.#position;
  }

  get isIntact(): boolean {
    return startsAs(this.file.head(), this.checkpoint) && this.file.tail(this.#position).equals(this.#behind);
  }

  /** Reads one piece. The caller has to commit the events and the checkpoint before anything else runs. */
  read(): 'more' | 'end' | 'truncated' {
    const from = this.#position - this.#behind.length;
    const bytes = this.file.read(from, Math.max(Math.min(this.file.size - from, READ_BYTES), 0));
    if (!bytes.subarray(0, this.#behind.length).equals(this.#behind)) return 'truncated';
    if (from === 0 && !startsAs(bytes, this.checkpoint)) return 'truncated';
    if (bytes.length === this.#behind.length) return 'end';

    if (from === 0) this.checkpoints.update(this.checkpoint, { head: printOf(bytes.subarray(0, PRINT_BYTES)) });
    this.#source.push(bytes.subarray(this.#behind.length));
    this.#position = from + bytes.length;
    this.#behind = Buffer.from(bytes.subarray(-PRINT_BYTES));
    this.activeAt = performance.now();
    this.#settle(bytes, from);
    return 'more';
  }

  /** Call at the end of the file. `isFinal` gives up on a last line that has no line break. */
  rest(isFinal: boolean): void {
    if (this.#source.settledOffset === this.#position) return;
    const isQuiet = performance.now() - this.activeAt >= QUIET_MS;
    if (isFinal || (isQuiet && this.checkpoint.rotated)) this.#source.end();
    else if (isQuiet || this.checkpoint.rotated) this.#source.flush();
    this.#settle(this.#behind, this.#position - this.#behind.length);
  }

  /** `bytes` were read at `from`. They are used where they reach, since the file may have changed since. */
  #settle(bytes: Buffer, from: number): void {
    const offset = this.#source.settledOffset;
    if (offset === this.checkpoint.offset) return;
    const start = Math.max(offset - PRINT_BYTES, 0);
    const tail = start >= from ? bytes.subarray(start - from, offset - from) : this.file.tail(offset);
    this.checkpoints.update(this.checkpoint, { offset, tail: printOf(tail) });
  }
}
