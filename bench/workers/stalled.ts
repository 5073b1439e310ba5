// Viewers that ask for much and never acknowledge a frame, and stay connected.

import { setTimeout as sleep } from 'node:timers/promises';
import { io } from 'socket.io-client';
import type { RedtailTarget } from '../harness/targets';

const { target, count } = JSON.parse(process.argv[2] as string) as { target: RedtailTarget; count: number };

for (let n = 0; n < count; n++) {
  const socket = io(target.url, { transports: ['websocket'], auth: { token: target.token }, forceNew: true });
  socket.on('connect', () => socket.emit('subscribe', { id: 1, query: '', last: 100_000 }, () => {}));
  await sleep(5);
}
process.send?.('ready');
