import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const cleanups: (() => unknown)[] = [];

/** Runs `cleanup` when the test ends, before those registered earlier. */
export function defer(cleanup: () => unknown): void {
  cleanups.push(cleanup);
}

export async function cleanUp(): Promise<void> {
  for (const cleanup of cleanups.splice(0).reverse()) await cleanup();
}

export function tempDir(): string {
  const folder = mkdtempSync(join(tmpdir(), 'redtail-test-'));
  defer(() => rmSync(folder, { recursive: true, force: true, maxRetries: 10 }));
  return folder;
}
