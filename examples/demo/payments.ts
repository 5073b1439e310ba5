// A plain node:http server. During an incident its database pool runs dry.

import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { createAgent } from 'redtail-agent';
import { logRequests } from 'redtail-agent/http';
import { between, oneOf } from './chance';

export function createPayments(host: string, isIncident: () => boolean): Server {
  const log = createAgent({ host, service: 'payments' });
  const logged = logRequests(log);

  async function charge(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const orderId = Number(request.headers['x-order-id']);
    await sleep(isIncident() ? between(200, 400) : between(10, 60));
    if (isIncident()) {
      const err = new Error('could not get a connection', { cause: new Error('connect ETIMEDOUT db-2:5432') });
      log.error(`connection pool exhausted after ${between(200, 400)} ms`, {
        orderId,
        pool: { size: 20, waiting: between(30, 90) },
        err,
      });
      response.statusCode = 503;
    } else if (between(1, 12) === 1) {
      log.warn('card declined', { orderId, reason: oneOf(['insufficient_funds', 'expired_card']) });
      response.statusCode = 402;
    } else {
      log.info('charge captured', {
        orderId,
        amount: between(500, 25_000),
        currency: oneOf(['EUR', 'JPY', 'KRW']),
        cardToken: 'tok_4242',
      });
    }
    response.end();
  }

  return createServer((request, response) => logged(request, response, () => void charge(request, response)));
}
