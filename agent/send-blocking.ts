// Talks to Redis without the event loop, which no longer turns in a process that is ending. A child
// process carries the bytes. Its program is inline because a bundled agent has no file to point to.

import { spawnSync } from 'node:child_process';
import type { Endpoint } from '../lib/redis/endpoint';
import type { Argument } from '../lib/redis/script';
import type { Address, Credentials } from '../lib/redis/url';

const CARRIER = `
let [tls, host, port, lines] = process.argv.slice(1);
const servername = require('net').isIP(host) ? undefined : host;
const socket = require(tls === 'true' ? 'tls' : 'net').connect({ host, port: Number(port), servername });
process.stdin.pipe(socket, { end: false });
socket.on('data', (bytes) => {
  require('fs').writeSync(1, bytes);
  lines -= bytes.filter((byte) => byte === 10).length;
  if (lines <= 0) process.exit();
});`;

/** Gives the lines of the replies, which are one for each command unless `lines` says otherwise. */
type Exchange = (address: Address, credentials: Credentials, commands: Argument[][], lines?: number) => string[];

function encode(command: Argument[]): Buffer[] {
  const parts = command.map((part) => (Buffer.isBuffer(part) ? part : Buffer.from(String(part))));
  return [
    Buffer.from(`*${parts.length}\r\n`),
    ...parts.flatMap((part) => [Buffer.from(`$${part.length}\r\n`), part, Buffer.from('\r\n')]),
  ];
}

function exchangeUntil(deadline: number, tls: boolean): Exchange {
  return ({ host, port }, { username = 'default', password }, commands, lines = commands.length) => {
    const greeting = password ? [['AUTH', username, password]] : [];
    const { stdout } = spawnSync(
      process.execPath,
      ['-e', CARRIER, `${tls}`, host, `${port}`, `${lines + greeting.length}`],
      {
        input: Buffer.concat([...greeting, ...commands].flatMap(encode)),
        // The host's NODE_OPTIONS may preload this very agent.
        env: { ...process.env, NODE_OPTIONS: '', ELECTRON_RUN_AS_NODE: '1' },
        timeout: Math.max(Math.ceil(deadline - performance.now()), 1),
        killSignal: 'SIGKILL',
        windowsHide: true,
      },
    );
    return String(stdout ?? '')
      .split('\r\n')
      .slice(greeting.length);
  };
}

/** Where the master may be, the likeliest first. */
function* candidates({ master, url }: Endpoint, exchange: Exchange): Generator<Address> {
  if (master) yield master;
  for (const guide of url.sentinel || url.isCluster ? url.hosts : []) {
    const [, , host, , port] = url.sentinel
      ? exchange(guide, url.sentinel, [['SENTINEL', 'get-master-addr-by-name', url.sentinel.master]], 5)
      : [];
    if (host) yield { host, port: Number(port) };
    else if (url.isCluster) yield guide;
  }
}

/** Runs commands that reply with a number, and returns how many succeeded before one did not. Never throws. */
export function sendBlocking(endpoint: Endpoint, commands: Argument[][], timeoutMs: number): number {
  const { url } = endpoint;
  const exchange = exchangeUntil(performance.now() + timeoutMs, url.tls);
  const select = url.db > 0 ? [['SELECT', url.db]] : [];
  try {
    for (const address of candidates(endpoint, exchange)) {
      // Commands that follow a refused SELECT would run in database 0.
      if (url.db > 0 && exchange(address, url, select)[0] !== '+OK') continue;
      let replies = exchange(address, url, [...select, ...commands]).slice(select.length);
      const [, host, port] = /^-MOVED \d+ (.*):(\d+)$/.exec(replies[0] ?? '') ?? [];
      if (port) replies = exchange({ host: host || address.host, port: Number(port) }, url, commands);
      const accepted = replies.findIndex((reply) => !reply.startsWith(':'));
      if (accepted > 0) return accepted;
    }
  } catch {
    // Such as a process that may not start another.
  }
  return 0;
}
