import express from 'express';
import { createAgent } from 'redtail-agent';
import { logErrors, logRequests } from 'redtail-agent/http';

const log = createAgent({ service: 'express-example' });
const app = express();

app.use(logRequests(log));
app.get('/', (_request, response) => {
  log.info('saying hello', { language: 'en' });
  response.send('hello\n');
});
app.get('/fail', () => {
  throw new Error('the database is on fire');
});
app.use(logErrors);

app.listen(Number(process.env.PORT ?? 3000), '127.0.0.1');
