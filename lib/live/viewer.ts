import { encodeGap } from '../event/line';
import type { Frame, Subscription } from '../protocol/socket';
import { type Cursor, printCursor } from './cursor';
import { Pace } from './pace';
import { pickBackward, pickForward, type View } from './rows';
import type { Window } from './window';

const MAX_UNACKNOWLEDGED = 2;
const FRAME_BYTES = 1024 * 1024;
const SCREEN_FRAME_BYTES = 256 * 1024;
/** How often a frame goes out only to move the cursor or the counts. */
const EMPTY_FRAME_MS = 100;
/** A screen gets the matches found by then, and asks for older ones itself. */
const FIRST_ROWS_MS = 40;
const NO_ROWS = Buffer.alloc(0);

export interface Outlet {
  send(frame: Frame, rows: Buffer, onAcknowledged: () => void): void;
  fail(error: unknown): void;
}

interface Run {
  view: View;
  subscription: Subscription;
  signal: AbortSignal;
  row: number;
  cursor: Cursor;
  counted: boolean;
  /** The cursor or the counts have changed since the last frame. */
  stale: boolean;
}

/**
 * One connected viewer: a query and a cursor into the window. Nothing is queued for it, so a viewer
 * that stops reading costs two frames and then nothing.
 */
export class Viewer {
  #abort = new AbortController();
  #unacknowledged = 0;
  #sentAt = 0;
  #wake: (() => void) | undefined;

  constructor(
    private readonly window: Window,
    private readonly outlet: Outlet,
  ) {}

  /** Replaces the current subscription. `ready` resolves once the window is current. */
  subscribe(view: View, subscription: Subscription, cursor: Cursor | undefined, ready: Promise<void>): void {
    this.close();
    this.#abort = new AbortController();
    const { signal } = this.#abort;
    ready
      .then(() => this.#serve(view, subscription, cursor, signal))
      .catch((error: unknown) => signal.aborted || this.outlet.fail(error));
  }

  /** Call when the window has new rows. */
  notify(): void {
    this.#wake?.();
  }

  close(): void {
    this.#abort.abort();
    this.notify();
  }

  async #serve(view: View, subscription: Subscription, from: Cursor | undefined, signal: AbortSignal): Promise<void> {
    const { window } = this;
    signal.throwIfAborted();
    const isScreen = subscription.maxRows !== undefined;
    const row = window.endRow;
    const run: Run = { view, subscription, signal, row, cursor: window.cursorBefore(row), counted: false, stale: true };
    if (from) await this.#resume(run, from);
    else await this.#backfill(run, isScreen);
    if (isScreen) this.#count(run).catch((error: unknown) => signal.aborted || this.outlet.fail(error));

    for (;;) {
      await this.#until(run, () => run.stale || run.row < window.endRow);
      if (run.row < window.firstRow) await this.#resume(run, run.cursor);
      else if (run.row < window.endRow) await (isScreen ? this.#sendNewest(run) : this.#sendNext(run));
      else await this.#sendProgress(run);
    }
  }

  async #backfill(run: Run, isScreen: boolean): Promise<void> {
    const { window } = this;
    const limit = { rows: run.subscription.last ?? 0, bytes: isScreen ? SCREEN_FRAME_BYTES : Number.POSITIVE_INFINITY };
    const options = isScreen ? { impatientAt: performance.now() + FIRST_ROWS_MS } : {};
    const picked =
      limit.rows > 0
        ? await pickBackward(run.view, window.firstRow, run.row, limit, new Pace(run.signal), options)
        : undefined;
    await this.#until(run, () => true);
    if (isScreen) return this.#send(run, picked?.rows.bytes() ?? NO_ROWS, picked?.left ?? 0);
    // Every match is sent through frames of bounded size, so this only finds where they start.
    run.row = Math.max(picked?.rows.firstRow ?? run.row, window.firstRow);
    run.cursor = window.cursorBefore(run.row);
    this.#send(run, NO_ROWS, 0);
  }

  async #resume(run: Run, from: Cursor): Promise<void> {
    await this.#until(run, () => true);
    const { row, missed } = this.window.resume(from);
    run.row = row;
    run.cursor = this.window.cursorBefore(row);
    this.#send(run, missed ? Buffer.from(`${encodeGap(missed)}\n`) : NO_ROWS, 0);
  }

  async #count(run: Run): Promise<void> {
    await run.view.selection.scanAll(new Pace(run.signal));
    run.counted = true;
    run.stale = true;
    this.notify();
  }

  async #sendNext(run: Run): Promise<void> {
    const limit = { rows: Number.POSITIVE_INFINITY, bytes: FRAME_BYTES };
    const { rows, nextRow, cursor } = await pickForward(
      run.view,
      run.row,
      this.window.endRow,
      limit,
      new Pace(run.signal),
    );
    run.row = nextRow;
    run.cursor = cursor ?? run.cursor;
    run.stale = true;
    if (rows.count > 0) this.#send(run, rows.bytes(), 0);
  }

  async #sendNewest(run: Run): Promise<void> {
    const { endRow } = this.window;
    const cursor = this.window.cursorBefore(endRow);
    const limit = { rows: run.subscription.maxRows as number, bytes: SCREEN_FRAME_BYTES };
    const { rows, left, errors } = await pickBackward(run.view, run.row, endRow, limit, new Pace(run.signal), {
      countAll: true,
    });
    run.row = endRow;
    run.cursor = cursor;
    run.stale = true;
    if (rows.count + left > 0) this.#send(run, rows.bytes(), left, errors);
  }

  async #sendProgress(run: Run): Promise<void> {
    const waitMs = this.#sentAt + EMPTY_FRAME_MS - performance.now();
    if (waitMs <= 0) return this.#send(run, NO_ROWS, 0);
    const timer = setTimeout(() => this.notify(), waitMs);
    await this.#woken();
    clearTimeout(timer);
  }

  #send(run: Run, rows: Buffer, skipped: number, errors?: number): void {
    run.signal.throwIfAborted();
    const { id, maxRows } = run.subscription;
    const counts = maxRows === undefined ? undefined : run.view.selection.counts(run.counted);
    run.stale = false;
    this.#sentAt = performance.now();
    this.#unacknowledged++;
    this.outlet.send({ subscription: id, cursor: printCursor(run.cursor), skipped, errors, counts }, rows, () => {
      this.#unacknowledged--;
      this.notify();
    });
  }

  /** Waits until a frame may be sent and `hasWork` holds. Throws once the subscription has ended. */
  async #until(run: Run, hasWork: () => boolean): Promise<void> {
    run.signal.throwIfAborted();
    while (this.#unacknowledged >= MAX_UNACKNOWLEDGED || !hasWork()) {
      await this.#woken();
      run.signal.throwIfAborted();
    }
  }

  #woken(): Promise<void> {
    return new Promise((resolve) => {
      this.#wake = resolve;
    });
  }
}
