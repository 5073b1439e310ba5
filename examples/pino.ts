import pino from 'pino';
import { requestFields } from 'redtail-agent/pino';

const logger = pino({
  mixin: requestFields,
  transport: { target: 'redtail-agent/pino', options: { service: 'pino-example' } },
});

logger.info({ orderId: 7, password: 'hunter2' }, 'order placed');
logger.error(new Error('the database is on fire'));
