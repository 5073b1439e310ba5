// The shipper's loop over files.

import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Sender } from '../sender';
import { Alarm } from './alarm';
import type { Checkpoints } from './checkpoints';
import type { Follower } from './follower';
import type { Tracker } from './tracker';

const SCAN_MS = 1000;
const SAVE_MS = 1000;

export interface Following {
  tracker: Tracker;
  checkpoints: Checkpoints;
  sender: Sender;
  /** Stop where the files end now. */
  once: boolean;
  signal: AbortSignal;
  onProgress(readBytes: number, totalBytes: number): void;
}

/**
 * Events are committed with their checkpoints before anything else can run.
 * A batch without them would be sent again after a restart.
 */
export async function followFiles({
  tracker,
  checkpoints,
  sender,
  once,
  signal,
  onProgress,
}: Following): Promise<void> {
  const alarm = new Alarm();
  const ends = new WeakMap<Follower, number>();
  let scannedAt = Number.NEGATIVE_INFINITY;
  let savedAt = Number.NEGATIVE_INFINITY;

  function step(follower: Follower): 'more' | 'end' | 'truncated' {
    if (!ends.has(follower)) ends.set(follower, once ? follower.file.size : Number.POSITIVE_INFINITY);
    const result = follower.position >= (ends.get(follower) as number) ? 'end' : follower.read();
    if (result === 'end') follower.rest(once && follower.position >= follower.file.size);
    sender.commit(() => checkpoints.note);
    return result;
  }

  /** Gives each path a turn, and returns whether any has more. */
  async function round(): Promise<boolean> {
    const behind = new Set<string>();
    for (const follower of tracker.followers) {
      if (behind.has(follower.checkpoint.path)) continue;
      await sender.room();
      const result = step(follower);
      if (result !== 'end') behind.add(follower.checkpoint.path);
      if (result === 'truncated') scannedAt = Number.NEGATIVE_INFINITY;
    }
    return behind.size > 0;
  }

  while (!signal.aborted) {
    if (scannedAt < 0 || (!once && (alarm.hasRenames || performance.now() - scannedAt > SCAN_MS))) {
      alarm.hasRenames = false;
      await tracker.scan();
      sender.commit(() => checkpoints.note);
      scannedAt = performance.now();
      if (!once) alarm.watch(tracker.paths);
    }
    const hasMore = await round();
    if (!checkpoints.isSaved && performance.now() - savedAt > SAVE_MS) {
      savedAt = Number.POSITIVE_INFINITY;
      const save = checkpoints.snapshot();
      void sender.flush(Number.POSITIVE_INFINITY).then((accepted) => {
        if (accepted) save();
        savedAt = performance.now();
      });
    }
    if (once) {
      const sum = (measure: (follower: Follower) => number): number =>
        tracker.followers.reduce((total, follower) => total + measure(follower), 0);
      onProgress(
        sum(({ position }) => position),
        sum((follower) => ends.get(follower) ?? follower.file.size),
      );
      if (!hasMore) return;
    }
    await (hasMore ? nextTurn() : alarm.wait());
  }
}
