// Works out which content is in which file after any rotation, and keeps a follower on all that is unread.
//
// Content is recognised by its first bytes and those before its checkpoint, not by name or inode: a rename
// changes the name, a copy or compression changes the inode, and a new file may reuse both.

import type { Checkpoint, Checkpoints } from './checkpoints';
import type { Reading } from './event-source';
import { continues, Follower, startsAs } from './follower';
import { type Family, type Listed, listFamilies } from './listing';
import { LogFile, PRINT_BYTES, printOf } from './log-file';

/** A program may go on writing to a file that has been renamed or deleted. */
const ROTATED_GRACE_MS = 30_000;
const FORGET_AFTER_MS = 24 * 3_600_000;
const NOTHING = printOf(Buffer.alloc(0));

export interface TrackerOptions {
  patterns: readonly string[];
  checkpoints: Checkpoints;
  reading: Reading;
  fromStart: boolean;
  /** Content that was being followed is gone, and lines may have been written to it first. */
  onVanished(path: string): void;
  onUnreadable(path: string, error: Error): void;
}

export class Tracker {
  /** In the order in which to read them: a path's older content comes first. */
  followers: Follower[] = [];
  paths: string[] = [];
  /** Rotated files that have been looked into, and the checkpoint that each belongs to. */
  #examined = new Map<string, Checkpoint | undefined>();
  #scans = 0;

  constructor(private readonly options: TrackerOptions) {}

  async scan(): Promise<void> {
    const { patterns, checkpoints } = this.options;
    const all = [...checkpoints.all.values()];
    const families = listFamilies(
      patterns,
      all.map(({ path }) => path),
    );
    const byPath = new Map<string, Checkpoint[]>();
    for (const checkpoint of all) byPath.set(checkpoint.path, [...(byPath.get(checkpoint.path) ?? []), checkpoint]);
    const truncated = this.followers.filter((follower) => !follower.isIntact);
    this.followers = this.followers.filter((follower) => !truncated.includes(follower));

    const examined = new Map<string, Checkpoint | undefined>();
    for (const family of families) {
      const own = byPath.get(family.path) ?? [];
      await this.#guarded(family.path, () => this.#followLive(family, own));
      for (const listed of family.rotated) {
        const known = this.#examined.get(listed.stamp);
        // The copy of a live file is looked into again once that has been truncated.
        if (this.#examined.has(listed.stamp) && !truncated.some(({ checkpoint }) => checkpoint === known))
          examined.set(listed.stamp, known);
        else
          await this.#guarded(
            listed.path,
            async () => void examined.set(listed.stamp, await this.#followRotated(listed, family.path, own)),
          );
      }
    }
    this.#examined = examined;
    this.paths = families.map(({ path }) => path);
    // With no copy to go on in, what has been read of the last event is all that there will be.
    for (const follower of truncated) if (!this.#followerOf(follower.checkpoint)) follower.rest(true);
    for (const { file } of truncated) file.close();
    this.#retire();
    this.followers.sort((a, b) => Number(!a.checkpoint.rotated) - Number(!b.checkpoint.rotated));
    this.#scans++;
  }

  async #guarded(path: string, work: () => Promise<void>): Promise<void> {
    try {
      await work();
    } catch (error) {
      // It was renamed after it was listed, and the next scan finds it.
      if ((error as NodeJS.ErrnoException).code !== 'ENOENT') this.options.onUnreadable(path, error as Error);
    }
  }

  #followerOf(checkpoint: Checkpoint): Follower | undefined {
    return this.followers.find((follower) => follower.checkpoint === checkpoint);
  }

  #follow(file: LogFile, checkpoint: Checkpoint, rotated: boolean): void {
    const { checkpoints, reading } = this.options;
    checkpoints.update(checkpoint, { inode: file.inode, rotated, missingSinceMs: undefined });
    this.followers.push(new Follower(file, checkpoint, checkpoints, reading));
  }

  #begin(file: LogFile, path: string, offset: number): Checkpoint {
    const head = printOf(file.head().subarray(0, PRINT_BYTES));
    return this.options.checkpoints.add({ path, inode: file.inode, offset, head, tail: printOf(file.tail(offset)) });
  }

  async #followLive({ path, live }: Family, own: Checkpoint[]): Promise<void> {
    const { checkpoints, fromStart } = this.options;
    const isPacked = path.endsWith('.gz');
    // Also a file that was renamed to another of the followed paths, or is linked from one.
    const open =
      live &&
      this.followers.find(({ file, checkpoint }) => (isPacked ? checkpoint.path === path : file.inode === live.inode));
    for (const checkpoint of own)
      if (checkpoint !== open?.checkpoint && this.#followerOf(checkpoint))
        checkpoints.update(checkpoint, { rotated: true });
    if (open && open.checkpoint.path !== path && open.checkpoint.rotated)
      checkpoints.update(open.checkpoint, { path, rotated: false });
    if (!live || open) return;

    const file = isPacked ? await LogFile.unpack(path, checkpoints.folder) : LogFile.open(path);
    // A few lines may well be the same in a new file. A whole print's worth is the same file, moved.
    const isSame = (checkpoint: Checkpoint): boolean =>
      (checkpoint.inode === file.inode ||
        (checkpoint.path === path && (isPacked || checkpoint.offset >= PRINT_BYTES))) &&
      !this.#followerOf(checkpoint) &&
      continues(file, checkpoint);
    const inherited = checkpoints.foreign.find((checkpoint) => checkpoint.path === path && isSame(checkpoint));
    const isOld = checkpoints.isFirstRun && this.#scans === 0 && !fromStart;
    const checkpoint =
      [...checkpoints.all.values()].findLast(
        (known) => !(known.rotated && known.path === path && known.offset < PRINT_BYTES) && isSame(known),
      ) ?? this.#begin(file, path, inherited?.offset ?? (isOld ? file.lastLineOffset() : 0));
    checkpoints.update(checkpoint, { path });
    if (!own.includes(checkpoint)) own.push(checkpoint);
    this.#follow(file, checkpoint, false);
  }

  /** Returns the checkpoint of the content that a rotated file holds, unless that is not wanted. */
  async #followRotated(listed: Listed, path: string, own: Checkpoint[]): Promise<Checkpoint | undefined> {
    const { checkpoints, fromStart } = this.options;
    const open = this.followers.find(({ file }) => file.inode === listed.inode);
    if (open) return open.checkpoint;
    let file = LogFile.open(listed.path);
    try {
      const isPacked = listed.path.endsWith('.gz');
      const { head, size } = isPacked ? file.peekPacked() : { head: file.head(), size: file.size };
      const kin = own.filter((checkpoint) => checkpoint.head !== NOTHING && startsAs(head, checkpoint));
      const isWanted = listed.modifiedMs >= checkpoints.sinceMs || (fromStart && listed.named);
      if (head.length === 0 || (kin.length === 0 && !isWanted)) return undefined;
      const finished = isPacked && kin.find(({ offset, rotated }) => rotated && offset % 2 ** 32 === size);
      if (finished) return finished;
      if (isPacked) {
        const unpacked = await LogFile.unpack(listed.path, checkpoints.folder);
        file.close();
        file = unpacked;
      }
      // Lines that were read between a copy and the truncation put the checkpoint past the copy's end.
      const known =
        kin.findLast((checkpoint) => checkpoint.inode === listed.inode && continues(file, checkpoint)) ??
        kin.find((checkpoint) => continues(file, checkpoint)) ??
        kin.find(({ offset }) => offset > file.size) ??
        own.find((checkpoint) => this.#isCopyOfOpen(head, checkpoint));
      if (known && (this.#followerOf(known) || known.offset >= file.size)) {
        if (!this.#followerOf(known)) checkpoints.update(known, { rotated: true, missingSinceMs: undefined });
        return known;
      }
      if (!known && !isWanted) return undefined;
      const checkpoint = known ?? this.#begin(file, path, 0);
      own.push(checkpoint);
      this.#follow(file, checkpoint, true);
      return checkpoint;
    } catch (error) {
      // Compression is still going on, and the file is looked into again when it changes.
      if ((error as NodeJS.ErrnoException).code === 'Z_BUF_ERROR' || error instanceof RangeError) return undefined;
      throw error;
    } finally {
      if (!this.followers.some((follower) => follower.file === file)) file.close();
    }
  }

  /** A copy may be too new or too short for the checkpoint's print to tell. */
  #isCopyOfOpen(head: Buffer, checkpoint: Checkpoint): boolean {
    const original = checkpoint.rotated ? undefined : this.#followerOf(checkpoint)?.file.head();
    return original?.subarray(0, head.length).equals(head) === true;
  }

  #retire(): void {
    const { checkpoints, onVanished } = this.options;
    const isDone = ({ checkpoint, activeAt, file }: Follower): boolean =>
      checkpoint.rotated === true && checkpoint.offset >= file.size && performance.now() - activeAt > ROTATED_GRACE_MS;
    const done = this.followers.filter(isDone);
    for (const { file } of done) file.close();
    this.followers = this.followers.filter((follower) => !done.includes(follower));
    const found = new Set([...this.#examined.values(), ...this.followers.map(({ checkpoint }) => checkpoint)]);
    for (const checkpoint of checkpoints.all.values()) {
      if (found.has(checkpoint)) continue;
      if (this.#scans === 0 && !checkpoint.rotated && checkpoint.head !== NOTHING) onVanished(checkpoint.path);
      checkpoints.update(checkpoint, { rotated: true, missingSinceMs: checkpoint.missingSinceMs ?? Date.now() });
      // A listing that races with a chain of renames can miss a file, so forgetting is slow.
      if (Date.now() - (checkpoint.missingSinceMs as number) > FORGET_AFTER_MS) checkpoints.all.delete(checkpoint.id);
    }
  }
}
