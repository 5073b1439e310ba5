// Finds the files that the patterns name, and beside each the files that rotation has made of it.

import { existsSync, readdirSync, statSync } from 'node:fs';
import { basename, dirname, extname, join } from 'node:path';
import { globSync, isDynamicPattern } from 'tinyglobby';

/** `app.log.1`, `app.log-20270102.gz`, `app.log.old` */
const SUFFIX = /(?:[._-]\d[\d_.T-]*|\.old)?(?:\.gz)?$/;
/** `app-2027-01-02.log`, `app.1.log`. Not `worker-2.log`, which is another worker's. */
const INFIX = /(?:[._-]\d{4}-?\d\d-?\d\d[\d_.T-]*|\.\d{1,3})(?=\.[a-z]+$)/;

export interface Listed {
  path: string;
  inode: string;
  modifiedMs: number;
  /** The same for as long as the file does not change, whatever it is renamed to. */
  stamp: string;
  /** Whether a pattern names it. */
  named: boolean;
}

export interface Family {
  path: string;
  /** Absent between a rename and the creation of the next file. */
  live: Listed | undefined;
  /** Oldest first. */
  rotated: Listed[];
}

export function isGlob(pattern: string): boolean {
  return !existsSync(pattern) && isDynamicPattern(pattern);
}

/** The names that `name` may be a rotation of. */
function originsOf(name: string): string[] {
  const unpacked = name.replace(/\.gz$/, '');
  const stem = basename(unpacked, extname(unpacked));
  return [name.replace(SUFFIX, ''), unpacked.replace(INFIX, ''), stem].filter(
    (origin, index) => origin !== name && (index < 2 || /^\.\d+$/.test(extname(unpacked))),
  );
}

function describe(path: string, named: boolean): Listed | undefined {
  try {
    const stats = statSync(path, { bigint: true });
    const stamp = `${stats.ino} ${stats.size} ${stats.mtimeNs}`;
    return stats.isFile()
      ? { path, inode: `${stats.ino}`, modifiedMs: Number(stats.mtimeNs) / 1e6, stamp, named }
      : undefined;
  } catch {
    return undefined;
  }
}

function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}

/** `patterns` are absolute. `known` are paths that have been followed, and may have been renamed away. */
export function listFamilies(patterns: readonly string[], known: Iterable<string>): Family[] {
  const named = new Set(
    patterns.flatMap((pattern) =>
      isGlob(pattern) ? globSync(pattern, { absolute: true, expandDirectories: false }).sort() : pattern,
    ),
  );
  const paths = new Set([...named, ...known]);
  const originOf = (path: string): string | undefined =>
    originsOf(basename(path))
      .map((name) => join(dirname(path), name))
      .find((origin) => paths.has(origin));

  const families = new Map<string, Family>();
  for (const path of paths) {
    if (!originOf(path))
      families.set(path, { path, live: named.has(path) ? describe(path, true) : undefined, rotated: [] });
  }
  for (const folder of new Set([...families.keys()].map(dirname))) {
    for (const path of namesIn(folder).map((name) => join(folder, name))) {
      const family = families.get(originOf(path) ?? '');
      const listed = family && describe(path, named.has(path));
      if (listed) family.rotated.push(listed);
    }
  }
  // The clock of a file system is coarse. Of two files from one tick, the higher number is the older.
  const byAge = (a: Listed, b: Listed): number =>
    a.modifiedMs - b.modifiedMs || b.path.localeCompare(a.path, 'en', { numeric: true });
  for (const family of families.values()) family.rotated.sort(byAge);
  return [...families.values()];
}
