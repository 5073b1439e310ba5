import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { createAgent } from 'redtail-agent';
import { type SampleEvent, sampleEvents } from './events';
import type { RedtailTarget } from './targets';

const HOSTS = 8;
const TURN = 5000;

export function api(target: RedtailTarget, path: string, init: RequestInit = {}): Promise<Response> {
  return fetch(target.url + path, { ...init, headers: { authorization: `Bearer ${target.token}`, ...init.headers } });
}

/** Logs `count` varied events, the first of which is the only one that says "needle", and waits for the server. */
export async function fill(target: RedtailTarget, count: number, afterStretch?: () => Promise<unknown>): Promise<void> {
  const logs = Array.from({ length: HOSTS }, (_, n) =>
    createAgent({ redis: target.redis, transport: 'stream', host: `web-0${n}`, service: n % 2 ? 'shop' : 'payments' }),
  );
  logs[0]?.warn('a needle in the haystack');
  for (let done = 0; done < count; done += TURN) {
    const log = logs[(done / TURN) % HOSTS] as (typeof logs)[0];
    const events: SampleEvent[] = sampleEvents('usual', Math.min(TURN, count - done), done + 1);
    for (const { level, message, fields } of events) log[level](message, fields);
    await log.flush();
    if ((done + TURN) % 250_000 === 0) await afterStretch?.();
  }
  await Promise.all(logs.map((log) => log.close()));
  await api(target, '/readyz');
}

export function bytesIn(target: RedtailTarget, extension: string): number {
  const folder = join(target.dataDir, 'archive');
  const names = readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((name) => name.endsWith(extension));
  return names.reduce((sum, name) => sum + (statSync(join(folder, name), { throwIfNoEntry: false })?.size ?? 0), 0);
}

export async function untilArchived(target: RedtailTarget): Promise<void> {
  do await sleep(500);
  while (bytesIn(target, '.spool') > 0);
}
