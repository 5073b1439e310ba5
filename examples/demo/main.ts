// `redtail serve --demo`: a small shop of real web servers on loopback, under generated requests.

import { once } from 'node:events';
import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { createPayments } from './payments';
import { createShop } from './shop';
import { generateTraffic } from './traffic';

const CYCLE_SECONDS = 90;
const INCIDENT_SECONDS: [from: number, to: number] = [15, 25];

function isIncident(): boolean {
  const second = process.uptime() % CYCLE_SECONDS;
  return second >= INCIDENT_SECONDS[0] && second < INCIDENT_SECONDS[1];
}

async function serve(server: Server): Promise<string> {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

process.on('disconnect', () => process.exit());

const payments = await serve(createPayments('pay-01', isIncident));
const shops = await Promise.all(['web-01', 'web-02'].map((host) => serve(createShop(host, payments))));
generateTraffic(shops, isIncident);
process.send?.('ready');
