import { randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readSaved } from '../redis/data-dir';

export function newSecret(): string {
  return randomBytes(24).toString('hex');
}

export function savedToken(dataDir: string): string | undefined {
  return readSaved(join(dataDir, 'token'));
}

/** The token from an earlier start, or else a new one. */
export function ensureToken(dataDir: string): string {
  const saved = savedToken(dataDir);
  if (saved) return saved;
  const token = newSecret();
  writeFileSync(join(dataDir, 'token'), `${token}\n`, { mode: 0o600 });
  return token;
}
