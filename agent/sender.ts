import { randomUUID } from 'node:crypto';
import { countOf } from '../lib/event/describe';
import type { Source } from '../lib/event/event';
import { encodeGap } from '../lib/event/line';
import type { Connection } from '../lib/redis/connection';
import type { Endpoint } from '../lib/redis/endpoint';
import { explainFailure } from '../lib/redis/failure';
import type { Keys } from '../lib/redis/keys';
import { replicated } from '../lib/redis/replication';
import type { Argument } from '../lib/redis/script';
import { PUSH } from '../lib/redis/scripts';
import { Backlog, type Lines, startOfNewest } from './backlog';
import { Heartbeat } from './heartbeat';
import { Link } from './link';
import { sendBlocking } from './send-blocking';
import { Waiters } from './waiters';

const BATCH_BYTES = 1024 * 1024;
const MAX_LINGER_MS = 20;
/** Less than this waits for the batch before it, so that batches grow as Redis gets busy. */
const EAGER_BYTES = 64 * 1024;
/** Above this many events a millisecond, waiting to fill a batch pays. */
const BUSY_EVENTS_PER_MS = 3;

export interface SenderOptions {
  redis: Endpoint;
  keys: Keys;
  /** 0 sends to the stream alone. */
  listLength: number;
  maxBufferBytes: number;
  source: Source;
  /** Called once for each new cause, not for each retry. */
  onProblem(message: string): void;
  /** Redis has accepted events after a problem. */
  onRecovery?(): void;
}

/** For a sender that goes on from an earlier run. See `lua/claim.lua`. */
export interface Succession {
  id: string;
  firstNumber: number;
  /** Another sender has claimed the id, and Redis ignores this one from now on. */
  onSuperseded(): void;
}

export interface Stats {
  /** Events that Redis has confirmed. */
  sent: number;
  /** Events that wait for Redis. */
  buffered: number;
  /** Events given up, because the buffer was full, the agent was closed, or Redis lost writes. */
  dropped: number;
}

/** Once numbered, a batch never changes, so that Redis can recognise it when it is sent again. */
interface Batch extends Lines {
  number: number;
  note: string;
}

/** Delivers encoded events to Redis once each and in order, within a fixed amount of memory. */
export class Sender {
  readonly heartbeat: Heartbeat;
  readonly #keys: string[];
  readonly #backlog: Backlog;
  readonly #link: Link;
  readonly #waiters = new Waiters();
  #unconfirmed: Batch[] = [];
  #unconfirmedBytes = 0;
  #nextNumber: number;
  /** The newest batch that has been written to the current connection. */
  #pushedNumber = 0;
  /** Batches up to this one were sent on a connection that broke, so Redis may have stored them. */
  #doubtedNumber = 0;
  #isResending = false;
  #written = 0;
  /** Events that Redis has, or has been told were dropped. */
  #covered = 0;
  #sent = 0;
  #abandoned = 0;
  #doubted = 0;
  #scheduled = false;
  #nextSendAt = 0;
  #problem: string | undefined;
  #closed = false;
  /** Called after each write, and on closing. */
  hooks: { onWrite?(): void; onClose?(): void } = {};

  constructor(
    private readonly options: SenderOptions,
    private readonly succession?: Succession,
  ) {
    const { list, stream, state, sender } = options.keys;
    this.#keys = [list, stream, state, sender(succession?.id ?? randomUUID())];
    this.#nextNumber = succession?.firstNumber ?? 1;
    this.#backlog = new Backlog(options.source);
    this.#link = new Link(options.redis, {
      onOpen: () => {
        this.heartbeat.beat();
        void this.#resend(this.#link.connection as Connection);
      },
      onFailure: (error) => {
        // A refusal shows that nothing from the refused batch on was stored.
        if ((error as Error).name !== 'ReplyError')
          this.#doubtedNumber = Math.max(this.#doubtedNumber, this.#pushedNumber);
        this.#pushedNumber = 0;
        this.#report(error);
      },
    });
    this.heartbeat = new Heartbeat(this.#link, options.keys, () => [options.source]);
  }

  write(kind: number, line: string): void {
    if (this.#closed) {
      this.#abandoned++;
      return;
    }
    this.#written++;
    this.#backlog.add(kind, line);
    const room = this.options.maxBufferBytes - this.#unconfirmedBytes;
    // Shedding somewhat more than needed keeps it from running on every call.
    if (this.#backlog.bytes > room) this.#backlog.shed(room - room / 64);
    if (!this.#scheduled) this.#schedule();
    this.hooks.onWrite?.();
  }

  /** Makes one batch of all that waits. Redis stores `note` in the same step as it accepts the batch. */
  commit(note: () => string): void {
    if (this.#backlog.isEmpty) return;
    this.#freeze(Number.POSITIVE_INFINITY, note());
    this.#send();
  }

  /** For a process that is about to end, and cannot wait for its event loop. Reports what it could not send. */
  flushBlocking(timeoutMs: number): void {
    if (this.#closed || this.#covered === this.#written) return;
    while (!this.#backlog.isEmpty) this.#freeze(BATCH_BYTES);
    const pushes = this.#unconfirmed.map((batch) => [
      'EVAL',
      PUSH.source,
      this.#keys.length,
      ...this.#keys,
      ...this.#pushArguments(batch),
    ]);
    const accepted = this.#unconfirmed[sendBlocking(this.options.redis, pushes, timeoutMs) - 1];
    if (accepted) this.#confirm(accepted);
    const left = this.#written - this.#covered;
    if (left > 0)
      this.options.onProblem(`The process is ending, and Redis has not accepted ${countOf(left, 'event')}.`);
  }

  stats(): Stats {
    const unconfirmed = this.#unconfirmed.reduce((sum, batch) => sum + batch.events, 0);
    const waiting = unconfirmed + this.#backlog.events;
    const dropped = this.#backlog.dropped + this.#abandoned + this.#doubted;
    return this.#closed
      ? { sent: this.#sent, buffered: 0, dropped: dropped + waiting }
      : { sent: this.#sent, buffered: waiting, dropped };
  }

  /** Resolves to whether Redis confirmed everything written so far, before falling silent for `patienceMs`. */
  flush(patienceMs: number): Promise<boolean> {
    const written = this.#written;
    this.#send();
    return this.#waiters.until(() => this.#covered >= written && this.#abandoned === 0, patienceMs);
  }

  /** For a source that can wait: resolves once there is room to write more without dropping any. */
  async room(): Promise<void> {
    const limit = Math.min(this.options.maxBufferBytes / 4, 4 * BATCH_BYTES);
    await this.#waiters.until(() => this.#backlog.bytes + this.#unconfirmedBytes < limit, Number.POSITIVE_INFINITY);
  }

  close(): void {
    this.#closed = true;
    this.heartbeat.stop();
    this.#link.close();
    this.hooks.onClose?.();
    this.#waiters.close();
  }

  #schedule(): void {
    this.#scheduled = true;
    const send = (): void => {
      this.#scheduled = false;
      if (this.#unconfirmed.length === 0 || this.#backlog.bytes >= EAGER_BYTES) this.#send();
    };
    const waitMs = this.#nextSendAt - performance.now();
    if (waitMs >= 1) setTimeout(send, waitMs).unref();
    else setImmediate(send);
  }

  #send(): void {
    const { connection } = this.#link;
    // Numbered batches cannot be shed, so they get only part of the buffer.
    const limit = this.options.maxBufferBytes / 4;
    if (!connection || this.#isResending) return;
    for (const batch of this.#unconfirmed) if (batch.number > this.#pushedNumber) this.#push(connection, batch);
    while (!this.#backlog.isEmpty && this.#unconfirmedBytes < limit) {
      const batch = this.#freeze(Math.min(BATCH_BYTES, limit));
      this.#nextSendAt = performance.now() + Math.min(batch.lines / BUSY_EVENTS_PER_MS, MAX_LINGER_MS);
      this.#push(connection, batch);
    }
  }

  #freeze(maxBytes: number, note: string = ''): Batch {
    const batch = { ...this.#backlog.take(maxBytes), number: this.#nextNumber++, note };
    this.#unconfirmed.push(batch);
    this.#unconfirmedBytes += batch.bytes.length;
    return batch;
  }

  /**
   * Redis recognises a batch that it has stored, unless it has lost writes since. A batch in doubt may then
   * have been shown already, so it becomes a gap rather than perhaps a repeat.
   */
  async #resend(connection: Connection): Promise<void> {
    const oldest = this.#unconfirmed[0]?.number ?? Number.POSITIVE_INFINITY;
    if (oldest <= this.#doubtedNumber && this.#covered > 0 && !this.succession) {
      this.#isResending = true;
      this.#link.expectReply();
      const mark = await connection
        .get(this.#keys[3] as string)
        .catch((error: unknown) => this.#link.fail(connection, error));
      if (mark === undefined) return;
      if (Number.parseInt(mark ?? '0', 10) < oldest - 1) this.#giveUpDoubted();
    }
    this.#isResending = false;
    this.#send();
  }

  #giveUpDoubted(): void {
    const doubted = this.#unconfirmed.filter(({ number }) => number <= this.#doubtedNumber);
    const bytes = Buffer.from(
      encodeGap({ count: null, reason: 'Redis lost writes that were on their way' }, this.options.source),
    );
    const covers = doubted.reduce((sum, batch) => sum + batch.covers, 0);
    this.#unconfirmed.splice(0, doubted.length, { ...(doubted.at(-1) as Batch), bytes, lines: 1, events: 0, covers });
    this.#unconfirmedBytes += doubted.reduce((change, batch) => change - batch.bytes.length, bytes.length);
    this.#doubted += doubted.reduce((sum, batch) => sum + batch.events, 0);
    this.#doubtedNumber = 0;
  }

  /** See `lua/push.lua`. */
  #pushArguments(batch: Batch): Argument[] {
    const oldest = (this.#unconfirmed[0] as Batch).number;
    const { listLength } = this.options;
    return [batch.number, oldest, listLength, batch.lines, batch.bytes, batch.note, startOfNewest(batch, listLength)];
  }

  #push(connection: Connection, batch: Batch): void {
    this.#pushedNumber = batch.number;
    this.#link.expectReply();
    PUSH.run(connection, this.#keys, this.#pushArguments(batch))
      .then((accepted) => replicated(connection).then(() => accepted))
      .then(
        (accepted) => {
          if (connection !== this.#link.connection) return;
          if (accepted >= this.#nextNumber) return this.succession?.onSuperseded();
          this.#link.gotReply();
          this.#confirm(batch);
          if (this.#unconfirmed.length > 0) this.#link.expectReply();
          if (!this.#scheduled) this.#send();
        },
        (error: unknown) => this.#link.fail(connection, error),
      );
  }

  /** Redis accepts batches in order only, so confirming one confirms those before it. */
  #confirm(newest: Batch): void {
    for (const batch of this.#unconfirmed.splice(0, this.#unconfirmed.indexOf(newest) + 1)) {
      this.#unconfirmedBytes -= batch.bytes.length;
      this.#sent += batch.events;
      this.#covered += batch.covers;
    }
    if (this.#problem) this.options.onRecovery?.();
    this.#problem = undefined;
    this.#waiters.noteProgress();
  }

  #report(error: unknown): void {
    // Redis may close an idle connection. That is a problem only once an event has to wait.
    if (this.#covered === this.#written && this.#sent > 0) return;
    if (this.options.redis.isMisdirected(error as Error)) return;
    const problem = explainFailure(error, this.options.redis);
    if (problem !== this.#problem) this.options.onProblem(problem);
    this.#problem = problem;
  }
}
