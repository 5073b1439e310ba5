// Bare websocket viewers. On either side they do the same work: find each event's mark and read it.

import { setTimeout as sleep } from 'node:timers/promises';
import WebSocket from 'ws';
import { nowMs } from '../harness/events';
import { percentile } from '../harness/report';
import type { Target } from '../harness/targets';

export interface ViewersSettings {
  target: Target;
  /** One viewer for each. */
  queries: string[];
  total: number;
  /** Events before this number warm the programs up, and are counted but not timed. */
  timedFrom: number;
  /** They stay connected, and never acknowledge a frame. */
  areStalled?: boolean;
}

export interface Received {
  /** For each viewer: how many events it got, and the sum of their numbers. */
  counts: number[];
  sums: number[];
  p50Ms: number;
  p99Ms: number;
}

const TILDE = 0x7e;
const MAX_SAMPLES = 500_000;
const { target, queries, total, timedFrom, areStalled } = JSON.parse(process.argv[2] as string) as ViewersSettings;
const sampleEvery = Math.ceil((total * queries.length) / MAX_SAMPLES);
const counts = queries.map(() => 0);
const sums = queries.map(() => 0);
const lagsMs: number[] = [];
let seen = 0;

function readMarks(viewer: number, bytes: Buffer): void {
  const tenths = (nowMs() * 10) % 1e9;
  for (let at = bytes.indexOf(TILDE); at >= 0; at = bytes.indexOf(TILDE, at + 1)) {
    let [number, due] = [0, 0];
    while (++at < bytes.length && bytes[at] !== TILDE) number = number * 10 + (bytes[at] as number) - 48;
    while (++at < bytes.length && bytes[at] !== TILDE) due = due * 10 + (bytes[at] as number) - 48;
    (counts[viewer] as number)++;
    (sums[viewer] as number) += number;
    if (number >= timedFrom && seen++ % sampleEvery === 0) lagsMs.push(((tenths - due + 1e9) % 1e9) / 10);
  }
}

function watch(query: string, viewer: number): Promise<void> {
  const version = target.name === 'frontail' ? 3 : 4;
  const address = `${target.url.replace('http', 'ws')}/socket.io/?EIO=${version}&transport=websocket`;
  const socket = new WebSocket(address, { perMessageDeflate: false, skipUTF8Validation: true });
  let acknowledgement = '';
  return new Promise((resolve) => {
    socket.on('message', (bytes: Buffer, isBinary) => {
      const head = isBinary ? '' : bytes.toString('latin1', 0, 16);
      if (target.name === 'frontail') {
        if (head.startsWith('42')) readMarks(viewer, bytes);
        else if (head === '40') socket.send(`40/${target.namespace},`);
        else if (head.startsWith('40/')) resolve();
      } else if (isBinary) {
        readMarks(viewer, bytes);
        if (!areStalled) socket.send(acknowledgement);
        resolve();
      } else if (head.startsWith('451-')) acknowledgement = `43${Number.parseInt(head.slice(4), 10)}[]`;
      else if (head === '2') socket.send('3');
      else if (head.startsWith('0')) socket.send(`40${JSON.stringify({ token: target.token })}`);
      else if (head.startsWith('40')) socket.send(`420${JSON.stringify(['subscribe', { id: 1, query }])}`);
    });
    if (target.name === 'frontail') setInterval(() => socket.send('2'), 10_000);
  });
}

for (const [viewer, query] of queries.entries()) await watch(query, viewer);
process.on('message', async ({ expected }: { expected: number[] }) => {
  for (
    let waitedMs = 0;
    waitedMs < 1500 && counts.some((count, viewer) => count < (expected[viewer] as number));
    waitedMs += 20
  )
    await sleep(20);
  process.send?.({ counts, sums, p50Ms: percentile(lagsMs, 0.5), p99Ms: percentile(lagsMs, 0.99) } satisfies Received);
});
process.send?.('ready');
