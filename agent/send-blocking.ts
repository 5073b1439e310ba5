// Talks to Redis without the event loop, which no longer turns in a process that is ending. A child
// process carries the bytes. Its program is inline because a bundled agent has no file to point to.

import { spawnSync } from 'node:child_process';
import type { Argument } from '../lib/redis/script';

const CARRIER = `
const [tls, host, port] = process.argv.slice(1);
const servername = require('net').isIP(host) ? undefined : host;
const socket = require(tls === 'true' ? 'tls' : 'net').connect({ host, port: Number(port), servername });
process.stdin.pipe(socket, { end: false });
socket.pipe(process.stdout);`;

function encode(command: Argument[]): Buffer[] {
  const parts = command.map((part) => (Buffer.isBuffer(part) ? part : Buffer.from(String(part))));
  return [
    Buffer.from(`*${parts.length}\r\n`),
    ...parts.flatMap((part) => [Buffer.from(`$${part.length}\r\n`), part, Buffer.from('\r\n')]),
  ];
}

function exchange(url: URL, commands: Argument[][], timeoutMs: number): string[] {
  const credentials = [url.username, url.password].filter(Boolean).map(decodeURIComponent);
  const greeting = url.password ? [['AUTH', ...credentials]] : [];
  const address = [`${url.protocol === 'rediss:'}`, url.hostname.replace(/^\[|\]$/g, ''), url.port || '6379'];
  const { stdout } = spawnSync(process.execPath, ['-e', CARRIER, ...address], {
    input: Buffer.concat([...greeting, ...commands, ['QUIT']].flatMap(encode)),
    // The host's NODE_OPTIONS may preload this very agent.
    env: { ...process.env, NODE_OPTIONS: '', ELECTRON_RUN_AS_NODE: '1' },
    timeout: Math.ceil(timeoutMs),
    killSignal: 'SIGKILL',
    windowsHide: true,
  });
  return String(stdout ?? '')
    .split('\r\n')
    .slice(greeting.length);
}

/** Runs commands that reply with a number, and returns how many succeeded before one did not. Never throws. */
export function sendBlocking(redis: string, commands: Argument[][], timeoutMs: number): number {
  try {
    const url = new URL(redis);
    const database = url.pathname.slice(1);
    // Commands that follow a refused SELECT would run in database 0.
    const select = database && database !== '0' ? [['SELECT', database]] : [];
    if (select.length > 0 && exchange(url, select, timeoutMs)[0] !== '+OK') return 0;
    const replies = exchange(url, [...select, ...commands], timeoutMs).slice(select.length);
    return replies.findIndex((reply) => !reply.startsWith(':'));
  } catch {
    return 0;
  }
}
