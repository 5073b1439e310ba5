import { Redis, type RedisOptions } from 'ioredis';

export type Connection = Redis;

/** How long Redis may stay silent over a command before the connection counts as dead. */
export const SILENCE_MS = 10_000;

export function checkRedisUrl(url: string): void {
  if (!/^rediss?:\/\//.test(url) || !URL.canParse(url)) {
    throw new Error(
      'The Redis address must look like redis://:password@host:6379, with any symbols in the password percent-encoded.',
    );
  }
}

/** Where a URL points, without its password. */
export function addressOf(url: string): string {
  const { hostname, port } = new URL(url);
  return `${hostname}:${port || 6379}`;
}

/**
 * A connection that is not yet open. A command on it either runs once or fails: ioredis's own
 * queueing and resending would repeat a write whose reply was lost.
 */
export function createConnection(url: string, options: RedisOptions = {}): Connection {
  checkRedisUrl(url);
  const connection = new Redis(url, {
    protocol: 2,
    lazyConnect: true,
    enableOfflineQueue: false,
    enableReadyCheck: false,
    autoResendUnfulfilledCommands: false,
    autoResubscribe: false,
    maxRetriesPerRequest: 0,
    disableClientInfo: true,
    connectTimeout: 5000,
    disconnectTimeout: 0,
    socketTimeout: SILENCE_MS,
    retryStrategy: (attempt) => Math.min(attempt * 100, 1000),
    ...options,
    replyMapping: 'legacy',
  });
  // Failures reach the caller through its commands. Without a listener ioredis prints each one.
  connection.on('error', () => {});
  return connection;
}

/** Connects, or rejects with the real cause where ioredis says only "Connection is closed". */
export async function open(connection: Connection): Promise<void> {
  let cause: unknown;
  const remember = (error: unknown): void => {
    cause ??= error;
  };
  connection.on('error', remember);
  try {
    await connection.connect();
  } catch (error) {
    throw cause ?? error;
  } finally {
    connection.off('error', remember);
  }
  // ioredis reports a refused SELECT and then carries on in database 0.
  if (cause) throw cause;
}
