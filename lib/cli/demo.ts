import { fork } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';

/** Runs `examples/demo` in a process of its own, and returns the way to stop it. */
export function startDemo(packageDir: string, redisUrl: string, key: string): () => Promise<void> {
  const child = fork(join(packageDir, 'dist', 'demo.js'), {
    env: { ...process.env, REDTAIL_REDIS: redisUrl, REDTAIL_KEY: key },
    stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
  });
  const ended = once(child, 'exit');
  return async () => {
    child.kill();
    await ended;
  };
}
