// How programs on the machine of a `redtail serve` find its private Redis.

import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';

export function defaultDataDir(env: NodeJS.ProcessEnv): string {
  return env.REDTAIL_DATA_DIR || join(env.XDG_DATA_HOME || join(homedir(), '.local', 'share'), 'redtail');
}

export function privateRedisUrlFile(dataDir: string): string {
  return join(dataDir, 'redis-url');
}

/** The content of one of the data folder's one-line files, if it is there. */
export function readSaved(path: string): string | undefined {
  try {
    return readFileSync(path, 'utf8').trim() || undefined;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
    throw error;
  }
}
