// A small web server that logs each request one way or another.
import { createRequire } from 'node:module';
import express, { type RequestHandler } from 'express';
import pino from 'pino';
import { createAgent } from 'redtail-agent';
import { logRequests } from 'redtail-agent/http';

export interface WebSettings {
  logging: keyof typeof LOGGING;
  port: number;
  redis: string;
  file: string;
}

export interface WebResult {
  served: number;
  /** Undefined for a logger that does not count. */
  logged?: number;
}

const { logging, port, redis, file } = JSON.parse(process.argv[2] as string) as WebSettings;
const app = express();
let served = 0;

const LOGGING = {
  none: (): undefined => undefined,
  pino(): undefined {
    const pinoHttp: (options: object) => RequestHandler = createRequire(import.meta.url)('pino-http');
    app.use(pinoHttp({ logger: pino(pino.destination({ dest: file, sync: false, minLength: 4096 })) }));
  },
  redtail(): () => Promise<number> {
    const log = createAgent({ redis, service: 'shop' });
    app.use(logRequests(log));
    return () => log.flush().then(() => log.stats().sent);
  },
};

const countLogged = LOGGING[logging]();
app.get('/products/:id', async (request, response) => {
  served++;
  response.json({ id: request.params.id, name: await Promise.resolve('Walnut desk'), price: 249 });
});

process.on('message', async () => process.send?.({ served, logged: await countLogged?.() } satisfies WebResult));
app.listen(port, '127.0.0.1', () => process.send?.('ready'));
