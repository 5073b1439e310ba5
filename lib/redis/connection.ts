import type { Socket } from 'node:net';
import { AbstractConnector, Redis, type RedisOptions } from 'ioredis';
import type { Endpoint } from './endpoint';

export type Connection = Redis & { endpoint: Endpoint };

/** How long Redis may stay silent over a command before the connection counts as dead. */
export const SILENCE_MS = 10_000;

function connectorTo(endpoint: Endpoint): RedisOptions['Connector'] {
  return class extends AbstractConnector {
    constructor() {
      super(0);
    }

    async connect(): Promise<Socket> {
      this.connecting = true;
      const socket = await endpoint.dial();
      this.stream = socket.once('error', (error) => {
        this.firstError = error;
      });
      if (!this.connecting) socket.destroy();
      return socket;
    }
  };
}

/**
 * A connection that is not yet open. A command on it either runs once or fails: ioredis's own
 * queueing and resending would repeat a write whose reply was lost.
 */
export function createConnection(endpoint: Endpoint, options: RedisOptions = {}): Connection {
  const { username, password, db, tls } = endpoint.url;
  const connection = new Redis({
    username,
    password,
    db,
    tls: tls ? {} : undefined,
    Connector: connectorTo(endpoint),
    reconnectOnError: (error) => endpoint.isMisdirected(error),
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
    retryStrategy: (attempt) => Math.min(attempt * 50, 500),
    ...options,
    replyMapping: 'legacy',
  });
  // Failures reach the caller through its commands. Without a listener ioredis prints each one.
  connection.on('error', () => {});
  return Object.assign(connection, { endpoint });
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
