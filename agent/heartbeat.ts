import type { Source } from '../lib/event/event';
import { HEARTBEAT_MS, sourceName } from '../lib/redis/heartbeats';
import type { Keys } from '../lib/redis/keys';
import { BEAT } from '../lib/redis/scripts';
import type { Link } from './link';

/** Lets the admin app tell an agent that has nothing to say from one that is gone. A failure here harms no event. */
export class Heartbeat {
  readonly #timer = setInterval(() => this.beat(), HEARTBEAT_MS).unref();

  constructor(
    private readonly link: Link,
    private readonly keys: Keys,
    public sources: () => Source[],
  ) {}

  beat(): void {
    const names = this.sources().map(sourceName);
    const { connection } = this.link;
    if (connection && names.length > 0) BEAT.run(connection, [this.keys.agents], names).catch(() => {});
  }

  /** An agent that is closed has not gone silent. */
  stop(): void {
    clearInterval(this.#timer);
    const names = this.sources().map(sourceName);
    if (names.length > 0) this.link.connection?.zrem(this.keys.agents, ...names).catch(() => {});
  }
}
