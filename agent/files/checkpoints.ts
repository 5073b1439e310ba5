// How far each file has been sent. The newest checkpoints travel to Redis with each batch and are stored
// in the same step, so a shipper that is killed at any moment goes on exactly. The state file holds the
// same a moment later, for when Redis has forgotten.

import { createHash, randomUUID } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const FORMAT = 1;

/** One run of content: what was written to `path` between two rotations, wherever it is now. */
export interface Checkpoint {
  id: string;
  /** Rises with every change to any checkpoint. */
  version: number;
  path: string;
  inode: string;
  offset: number;
  /** Prints (see `printOf`) of the content's first bytes, and of those before `offset`. */
  head: string;
  tail: string;
  /** It is no longer at `path`. */
  rotated?: boolean;
  /** Since when it has been nowhere to be found. */
  missingSinceMs?: number;
}

interface State {
  format: number;
  key: string;
  sender: string;
  /** When these inputs were first followed. Rotated files from before then are not wanted. */
  sinceMs: number;
  files: Checkpoint[];
}

export function digestOf(...parts: string[]): string {
  return createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 16);
}

function readState(path: string): State {
  let state: State;
  try {
    state = JSON.parse(readFileSync(path, 'utf8'));
    state.files.every(Boolean);
  } catch (error) {
    throw new Error(
      `Cannot read the checkpoints in ${path} (${(error as Error).message}). Delete the file to start afresh.`,
    );
  }
  if (state.format !== FORMAT) throw new Error(`${path} is in format ${state.format}. Upgrade Redtail.`);
  return state;
}

export class Checkpoints {
  readonly all = new Map<string, Checkpoint>();
  /** Those of shippers with other inputs, which a file keeps when a command's list of files changes. */
  readonly foreign: Checkpoint[] = [];
  readonly isFirstRun: boolean;
  readonly sender: string;
  readonly sinceMs: number;
  readonly #path: string;
  #version = 0;
  #savedVersion = -1;

  constructor(
    readonly folder: string,
    private readonly key: string,
    patterns: readonly string[],
  ) {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    const name = `ship-${digestOf(key, ...patterns.toSorted())}.json`;
    this.#path = join(folder, name);
    const names = readdirSync(folder).filter((other) => /^ship-\w+\.json$/.test(other));
    const own = names.includes(name) ? readState(this.#path) : undefined;
    this.isFirstRun = !own;
    this.sender = own?.sender ?? randomUUID();
    this.sinceMs = own?.sinceMs ?? Date.now();
    this.#merge(own?.files ?? []);
    if (own) return;
    const others = names.map((other) => readState(join(folder, other))).filter((state) => state.key === key);
    this.foreign = others.flatMap((state) => state.files).sort((a, b) => b.offset - a.offset);
  }

  /** What has changed since the state file was written. */
  get note(): string {
    return JSON.stringify([...this.all.values()].filter(({ version }) => version > this.#savedVersion));
  }

  get isSaved(): boolean {
    return this.#savedVersion === this.#version;
  }

  takeNote(note: string): void {
    this.#merge(note ? JSON.parse(note) : []);
  }

  add(start: Omit<Checkpoint, 'id' | 'version'>): Checkpoint {
    const checkpoint = { ...start, id: randomUUID().slice(0, 13), version: ++this.#version };
    this.all.set(checkpoint.id, checkpoint);
    return checkpoint;
  }

  update(checkpoint: Checkpoint, change: Partial<Checkpoint>): void {
    if (Object.entries(change).some(([name, value]) => checkpoint[name as keyof Checkpoint] !== value))
      Object.assign(checkpoint, change, { version: ++this.#version });
  }

  /** Returns a function that saves the checkpoints as they are now. Call it once Redis has their events. */
  snapshot(): () => void {
    const { key, sender, sinceMs } = this;
    const version = this.#version;
    const text = JSON.stringify({
      format: FORMAT,
      key,
      sender,
      sinceMs,
      files: [...this.all.values()],
    } satisfies State);
    return () => {
      if (version < this.#savedVersion) return;
      writeFileSync(`${this.#path}.new`, text, { flush: true });
      renameSync(`${this.#path}.new`, this.#path);
      this.#savedVersion = version;
    };
  }

  #merge(checkpoints: Checkpoint[]): void {
    for (const checkpoint of checkpoints) {
      if (checkpoint.version > (this.all.get(checkpoint.id)?.version ?? -1)) this.all.set(checkpoint.id, checkpoint);
      this.#version = Math.max(this.#version, checkpoint.version);
    }
  }
}
