import type { Connection } from './connection';
import type { Keys } from './keys';
import { TAIL } from './scripts';

const BUSY_POLL_MS = 2;
const IDLE_POLL_MS = 100;
/** With change notices working, polling only covers one that went missing. */
const NOTIFIED_POLL_MS = 1000;

export interface ListTailOptions {
  commands: Connection;
  /** A connection of its own, not yet open: it ends up subscribed. */
  notices: Connection;
  keys: Keys;
  listLength: number;
  onHealth(error: unknown): void;
}

/** Keeps copying the list's new entries to the stream (see `lua/list.lua`). */
export class ListTail {
  #timer: NodeJS.Timeout | undefined;
  #pollMs: number = BUSY_POLL_MS;
  #notified = false;
  #running = false;
  #again = false;
  #stopped = false;

  constructor(private readonly options: ListTailOptions) {}

  start(): void {
    const { notices } = this.options;
    notices.on('ready', () => void this.#askForNotices());
    notices.on('close', () => {
      this.#notified = false;
    });
    notices.on('messageBuffer', () => void this.#wake());
    notices.connect().catch(() => {});
    void this.#wake();
  }

  stop(): void {
    this.#stopped = true;
    clearTimeout(this.#timer);
    this.options.notices.disconnect();
  }

  /** Copies what the list holds now, and returns how many entries that was. */
  async copy(): Promise<number> {
    const { commands, keys, listLength } = this.options;
    let total = 0;
    let due: number | undefined;
    for (;;) {
      const [copied, unread] = await TAIL.run(commands, [keys.list, keys.stream, keys.state], [listLength]);
      total += copied;
      due ??= copied + unread;
      if (unread === 0 || total >= due) return total;
    }
  }

  /** Client tracking announces any producer's write, and needs no change to Redis's configuration. */
  async #askForNotices(): Promise<void> {
    const { notices, keys } = this.options;
    try {
      const id = await notices.client('ID');
      await notices.call('CLIENT', 'TRACKING', 'ON', 'REDIRECT', id, 'BCAST', 'PREFIX', keys.list);
      await notices.subscribe('__redis__:invalidate');
      this.#notified = true;
    } catch {
      // Refused by an ACL or a proxy: polling does the job.
    }
    await this.#wake();
  }

  async #wake(): Promise<void> {
    this.#again = true;
    if (this.#running) return;
    this.#running = true;
    clearTimeout(this.#timer);
    while (this.#again && !this.#stopped) {
      this.#again = false;
      try {
        const copied = await this.copy();
        this.#pollMs = copied > 0 ? BUSY_POLL_MS : Math.min(this.#pollMs * 1.5, IDLE_POLL_MS);
        this.options.onHealth(undefined);
      } catch (error) {
        this.#pollMs = IDLE_POLL_MS;
        this.options.onHealth(error);
      }
    }
    this.#running = false;
    if (this.#stopped) return;
    this.#timer = setTimeout(() => void this.#wake(), this.#notified ? NOTIFIED_POLL_MS : this.#pollMs);
  }
}
