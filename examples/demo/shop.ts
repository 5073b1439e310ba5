// An Express storefront that calls the payments server and passes its request id along.

import { createServer, type Server } from 'node:http';
import express, { type NextFunction, type Request, type Response } from 'express';
import { createAgent } from 'redtail-agent';
import { logErrors, logRequests } from 'redtail-agent/http';
import { between } from './chance';

export function createShop(host: string, paymentsUrl: string): Server {
  const log = createAgent({ host, service: 'shop' });
  const app = express();
  app.use(logRequests(log));

  app.get('/products/:id', (request, response) => {
    if (between(1, 4) === 1) log.debug(`cache miss for product ${request.params.id}`);
    response.sendStatus(Number(request.params.id) > 480 ? 404 : 200);
  });

  app.get('/search', (request, response) => {
    log.info('search served', { term: request.query.q, results: between(0, 40) });
    response.sendStatus(200);
  });

  app.post('/checkout', async (request, response) => {
    const orderId = between(10_000, 99_999);
    log.child({ orderId, user: { id: between(1, 300) } }).info('checkout started', { items: between(1, 5) });
    const headers = { 'x-request-id': request.get('x-request-id') ?? '', 'x-order-id': String(orderId) };
    const payment = await fetch(`${paymentsUrl}/charge`, { method: 'POST', headers });
    await payment.arrayBuffer();
    if (payment.status >= 500) throw new Error(`payments answered ${payment.status}`);
    response.sendStatus(payment.ok ? 201 : 402);
  });

  app.use(logErrors);
  app.use((_error: unknown, _request: Request, response: Response, _next: NextFunction) => response.sendStatus(502));
  return createServer(app);
}
