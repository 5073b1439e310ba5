// These scripts run before anything is installed, so they are JavaScript, with their types in comments.

import { spawnSync } from 'node:child_process';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('..', import.meta.url));

/**
 * Runs a program, the project's own tools included, and ends this process if it fails.
 * @param {string} program
 * @param {string[]} args
 * @param {{ cwd?: string, env?: Record<string, string>, quiet?: boolean }} [options] `quiet` shows output only on failure.
 * @returns {void}
 */
export function run(program, args, { cwd = ROOT, env = {}, quiet = false } = {}) {
  const PATH = [join(ROOT, 'node_modules', '.bin'), process.env.PATH].join(delimiter);
  const result = spawnSync(program, args, {
    cwd,
    env: { ...process.env, PATH, NEXT_TELEMETRY_DISABLED: '1', ...env },
    stdio: quiet ? 'pipe' : 'inherit',
    maxBuffer: 2 ** 28,
  });
  if (result.status === 0) return;
  for (const output of [result.stdout, result.stderr]) if (output) process.stderr.write(output);
  console.error(`Failed: ${program} ${args.join(' ')}${result.error ? ` (${result.error.message})` : ''}`);
  process.exit(result.status ?? 1);
}
