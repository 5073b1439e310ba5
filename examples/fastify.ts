import Fastify from 'fastify';
import { createAgent } from 'redtail-agent';
import { logRequests } from 'redtail-agent/fastify';
import { pinoDestination } from 'redtail-agent/pino';

const log = createAgent({ service: 'fastify-example' });
// Fastify's own `request.log` goes to Redtail too. Its lines for each request would repeat the plugin's.
const app = Fastify({ logger: { stream: pinoDestination(log) }, disableRequestLogging: true });

app.register(logRequests(log));
app.post('/', async (request) => {
  request.log.info({ language: 'en' }, 'saying hello');
  return 'hello\n';
});
app.get('/fail', async () => {
  throw new Error('the database is on fire');
});

await app.listen({ port: Number(process.env.PORT ?? 3000), host: '127.0.0.1' });
