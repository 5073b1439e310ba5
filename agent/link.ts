import { type Connection, createConnection, open, SILENCE_MS } from '../lib/redis/connection';

import type { Endpoint } from '../lib/redis/endpoint';

const FIRST_RETRY_MS = 50;
const LAST_RETRY_MS = 600;
const OVERDUE_MS = 300;

export interface LinkListener {
  onOpen(): void;
  /** The connection is gone, and with it every command that had no reply yet. */
  onFailure(error: unknown): void;
}

/** A Redis connection that comes back after any failure and never keeps its process alive. */
export class Link {
  /** Set while commands can be sent. */
  connection: Connection | undefined;
  #current: Connection | undefined;
  #timer: NodeJS.Timeout | undefined;
  #retryMs: number = FIRST_RETRY_MS;

  constructor(
    private readonly endpoint: Endpoint,
    private readonly listener: LinkListener,
  ) {
    this.#connect();
  }

  /** Call when a reply is due. ioredis's own timeout would hold the process open. */
  expectReply(): void {
    const connection = this.#current;
    let waitedMs = 0;
    this.#timer ??= setInterval(() => {
      waitedMs += OVERDUE_MS;
      if (waitedMs >= SILENCE_MS) this.fail(connection, new Error('no reply'));
      else void this.endpoint.recheck();
    }, OVERDUE_MS).unref();
  }

  gotReply(): void {
    this.#retryMs = FIRST_RETRY_MS;
    this.#stopTimer();
  }

  fail(connection: Connection | undefined, error: unknown): void {
    if (!connection || connection !== this.#current) return;
    this.close();
    this.#timer = setTimeout(() => this.#connect(), this.#retryMs * (0.5 + Math.random())).unref();
    this.#retryMs = Math.min(this.#retryMs * 2, LAST_RETRY_MS);
    this.listener.onFailure(error);
  }

  close(): void {
    this.#stopTimer();
    const connection = this.#current;
    this.#current = undefined;
    this.connection = undefined;
    connection?.disconnect();
  }

  #stopTimer(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
  }

  #connect(): void {
    const connection = createConnection(this.endpoint, { retryStrategy: null, socketTimeout: undefined });
    this.#current = connection;
    this.#stopTimer();
    this.expectReply();
    open(connection).then(
      () => {
        if (connection !== this.#current) return;
        this.#stopTimer();
        connection.once('end', () => this.fail(connection, new Error('connection closed')));
        this.connection = connection;
        this.listener.onOpen();
      },
      (error: unknown) => this.fail(connection, error),
    );
  }
}
