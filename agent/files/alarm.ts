import { type FSWatcher, watch } from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

/** Lets a busy file fill a batch. */
const MIN_WAIT_MS = 5;
/** Change notices do not cross networks, links or every kind of mount. */
const POLL_MS = 250;

/** Wakes the shipper when one of its folders changes. */
export class Alarm {
  /** Set when a file has come or gone. */
  hasRenames = false;
  readonly #watchers = new Map<string, FSWatcher>();
  #rang = false;
  #wake: (() => void) | undefined;

  watch(paths: readonly string[]): void {
    const folders = new Set(paths.map(dirname));
    for (const [folder, watcher] of this.#watchers) {
      if (folders.delete(folder)) continue;
      watcher.close();
      this.#watchers.delete(folder);
    }
    for (const folder of folders) {
      try {
        this.#watchers.set(
          folder,
          watch(folder, (change) => this.#ring(change)).on('error', () => {}),
        );
      } catch {
        // The folder is not there yet, or the system has no watches left. Polling does the job.
      }
    }
  }

  async wait(): Promise<void> {
    await sleep(MIN_WAIT_MS);
    if (!this.#rang) {
      await new Promise<void>((resolve) => {
        const timer = setTimeout(resolve, POLL_MS);
        this.#wake = () => resolve(clearTimeout(timer));
      });
    }
    this.#rang = false;
  }

  #ring(change: string): void {
    this.#rang = true;
    this.hasRenames ||= change === 'rename';
    this.#wake?.();
  }
}
