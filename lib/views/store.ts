// Saved views and alert rules: one hash in Redis, and a copy on disk for when Redis is emptied.

import { createHash, randomUUID } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { writeDurably } from '../archive/durable';
import type { Revision, Settings, Stored } from '../protocol/settings';
import type { Connection } from '../redis/connection';
import type { Keys } from '../redis/keys';
import { Script } from '../redis/script';
import change from './change.lua';
import { MAX_SETTINGS } from './schema';

const FORMAT = '1';
const CHANGE = new Script<Buffer>('admin', change);

export type Kind = keyof Settings;
export type StoredSettings = { [K in Kind]: Stored<Settings[K][number]>[] };
type Hash = Record<string, string>;

export class Conflict extends Error {}

const CONFLICTS: Record<string, string> = {
  changed: 'Someone else has changed it since you opened it. Open it again to see their version.',
  deleted: 'Someone else has renamed or deleted it since you opened it.',
  taken: 'There is already one with that name. Choose another.',
  full: `There are ${MAX_SETTINGS} views and rules already. Delete one first.`,
};

function itemsOf<K extends Kind>(hash: Hash, kind: K): StoredSettings[K] {
  const items = Object.entries(hash).filter(([field]) => field.startsWith(`${kind}:`));
  return items
    .sort(([a], [b]) => a.localeCompare(b))
    .map(([, json]) => ({ ...JSON.parse(json), revision: createHash('sha1').update(json).digest('hex') }));
}

export class SettingsStore {
  readonly #key: string;
  #copy: string | undefined;

  constructor(
    private readonly redis: Connection,
    keys: Keys,
    private readonly copyPath: string,
  ) {
    this.#key = keys.own('settings');
  }

  async read(): Promise<StoredSettings> {
    let hash = await this.redis.hgetall(this.#key);
    if (!hash.format) {
      this.#copy ??= await readFile(this.copyPath, 'utf8').catch(() => '{}');
      hash = JSON.parse(this.#copy);
      if (hash.format) await this.#swapIn(hash, 'renamenx');
    }
    if (hash.format && hash.format !== FORMAT)
      throw new Error(`Views and rules are stored in format ${hash.format}. Upgrade Redtail.`);
    const text = JSON.stringify(Object.fromEntries(Object.entries(hash).sort()));
    if (hash.format && text !== this.#copy) {
      this.#copy = text;
      // A full disk is the archive's to report, and must not stop the alerts.
      await writeDurably(this.copyPath, [Buffer.from(text)]).catch(() => {});
    }
    return { views: itemsOf(hash, 'views'), rules: itemsOf(hash, 'rules') };
  }

  /** With no `item`, deletes. Throws a `Conflict`. */
  async change(kind: Kind, replaces: Revision | undefined, item?: { name: string }): Promise<void> {
    await this.read();
    const [from, to] = [replaces, item].map((named) => (named ? `${kind}:${named.name}` : '')) as [string, string];
    const outcome = String(
      await CHANGE.run(
        this.redis,
        [this.#key],
        [from, replaces?.revision ?? '', to, item ? JSON.stringify(item) : '', MAX_SETTINGS],
      ),
    );
    if (outcome !== 'saved') throw new Conflict(CONFLICTS[outcome]);
    await this.read();
  }

  async replaceAll(settings: Settings): Promise<void> {
    const fields = (['views', 'rules'] as const).flatMap((kind) =>
      settings[kind].map((item) => [`${kind}:${item.name}`, JSON.stringify(item)]),
    );
    await this.#swapIn({ format: FORMAT, ...Object.fromEntries(fields) }, 'rename');
    await this.read();
  }

  /** Builds the hash aside, so that nobody ever reads half of it. */
  async #swapIn(hash: Hash, how: 'rename' | 'renamenx'): Promise<void> {
    const aside = `${this.#key}:${randomUUID()}`;
    const replies = await this.redis.multi().hset(aside, hash)[how](aside, this.#key).del(aside).exec();
    for (const [error] of replies ?? []) if (error) throw error;
  }
}
