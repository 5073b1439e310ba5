import { setTimeout as sleep } from 'node:timers/promises';
import { createConnection, open } from '../../lib/redis/connection';
import { explainFailure, isLasting } from '../../lib/redis/failure';
import { CLAIM } from '../../lib/redis/scripts';
import type { SenderOptions } from '../sender';

const RETRY_MS = 250;

/** Takes over the sender `id` (see `lua/claim.lua`). Waits for a Redis that is away, but not for a wrong setting. */
export async function claim(
  options: SenderOptions,
  id: string,
  signal: AbortSignal,
): Promise<[firstNumber: number, note: string]> {
  const { redis, keys, listLength } = options;
  for (let said = ''; ; await sleep(RETRY_MS)) {
    const connection = createConnection(redis, { retryStrategy: null });
    try {
      await open(connection);
      const [firstNumber, note] = await CLAIM.run(
        connection,
        [keys.list, keys.stream, keys.state, keys.sender(id)],
        [listLength],
      );
      return [firstNumber, String(note)];
    } catch (error) {
      const problem = explainFailure(error, redis);
      if (isLasting(error) || signal.aborted) throw new Error(problem);
      if (problem !== said && !redis.isMisdirected(error as Error)) options.onProblem(`${problem} Waiting for it.`);
      said = problem;
    } finally {
      connection.disconnect();
    }
  }
}
