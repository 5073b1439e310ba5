import { createAgent } from 'redtail-agent';
import { winstonTransport } from 'redtail-agent/winston';
import winston from 'winston';

const log = createAgent({ service: 'winston-example' });
const logger = winston.createLogger({ transports: [winstonTransport(log), new winston.transports.Console()] });

logger.info('order placed', { orderId: 7, password: 'hunter2' });
logger.debug('below the level of the logger');
logger.error(new Error('the database is on fire'));
