// A master answers before its replicas have a write, so a failover can undo it. Nothing counts as stored,
// and nothing is shown, until the replicas have it.

import type { Socket } from 'node:net';
import type { Connection } from './connection';

const COUNT_EVERY_MS = 2000;
const WAIT_MS = 100;
/** A replica that has gone may have been promoted. After this long with no new master, it has just died. */
const GRACE_MS = 3000;

interface Replicas {
  /** Those that have to confirm a write. */
  wanted: number;
  countedAt: number;
  counting: Promise<void>;
  shortSince?: number;
}

/** For each socket, since the next one may lead to another master. */
const bySocket = new WeakMap<object, Replicas>();

function replicasOf(redis: Connection): Replicas {
  const isFirst = !bySocket.has(redis.stream);
  const replicas = bySocket.get(redis.stream) ?? {
    wanted: 0,
    countedAt: Number.NEGATIVE_INFINITY,
    counting: Promise.resolve(),
  };
  bySocket.set(redis.stream, replicas);
  if (performance.now() - replicas.countedAt < COUNT_EVERY_MS) return replicas;
  replicas.countedAt = performance.now();
  // Where an ACL refuses INFO, there is no way to know of replicas.
  const counting = redis.info('replication').then(
    (info) => {
      replicas.wanted = Math.max(replicas.wanted, info.match(/state=online,offset=[1-9]\d*,lag=[0-2]\b/g)?.length ?? 0);
    },
    () => {},
  );
  if (isFirst) replicas.counting = counting;
  return replicas;
}

/**
 * Resolves once the replicas have all that this connection has written. After a read, `write` has to make
 * some change, since Redis waits only for a connection's own writes.
 */
export async function replicated(redis: Connection, write?: () => Promise<unknown>): Promise<void> {
  const socket = redis.stream as Socket;
  const replicas = replicasOf(redis);
  await replicas.counting;
  if (replicas.wanted > 0) await write?.();
  while (replicas.wanted > 0) {
    const confirmed = await redis.wait(replicas.wanted, WAIT_MS);
    if (redis.stream !== socket) throw new Error('Connection is closed.');
    if (confirmed >= replicas.wanted) {
      replicas.shortSince = undefined;
      return;
    }
    replicas.shortSince ??= performance.now();
    await redis.endpoint.recheck();
    if (performance.now() - replicas.shortSince > GRACE_MS)
      Object.assign(replicas, { wanted: confirmed, shortSince: undefined });
  }
}
