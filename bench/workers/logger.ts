// Logs a fixed number of events as fast as one logger confirms them.

import { once } from 'node:events';
import { createRequire } from 'node:module';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import pino from 'pino';
import { createAgent } from 'redtail-agent';
import { captureConsole } from 'redtail-agent/console';
import { pinoDestination } from 'redtail-agent/pino';
import { winstonTransport } from 'redtail-agent/winston';
import winston from 'winston';
import { type SampleEvent, sampleEvents } from '../harness/events';

export interface LoggerSettings {
  name: keyof typeof LOGGERS;
  redis: string;
  file: string;
  total: number;
}

export interface LoggerResult {
  /** Time inside the log calls, which is what the host's requests wait for. */
  callNs: number;
  confirmedPerSecond: number;
}

interface Subject {
  log(event: SampleEvent): void;
  flush(): Promise<unknown>;
}

const BURST = 500;
const BURSTS_PER_FLUSH = 40;
const { name, redis, file, total } = JSON.parse(process.argv[2] as string) as LoggerSettings;

function agent(transport: 'list' | 'stream'): Subject {
  const log = createAgent({ redis, transport, service: 'shop' });
  return { log: ({ level, message, fields }) => log[level](message, fields), flush: () => log.flush() };
}

function throughWinston(transport: winston.transport, flush: Subject['flush']): Subject {
  const logger = winston.createLogger({ level: 'debug', transports: [transport] });
  return { log: ({ level, message, fields }) => logger.log(level, message, fields), flush };
}

const LOGGERS = {
  async 'pino, worker transport to a file'(): Promise<Subject> {
    const transport = pino.transport({ target: 'pino/file', options: { destination: file } });
    await once(transport, 'ready');
    const logger = pino({ level: 'debug' }, transport);
    return {
      log: ({ level, message, fields }) => logger[level](fields, message),
      flush: async () => transport.flushSync(),
    };
  },
  async 'winston-redis'(): Promise<Subject> {
    const { hostname, port, password } = new URL(redis);
    const WinstonRedis = createRequire(import.meta.url)('winston-redis');
    const transport: winston.transport = new WinstonRedis({
      host: hostname,
      port,
      auth: password,
      password,
      level: 'debug',
    });
    let waiting = 0;
    transport.on('logged', () => waiting--);
    const subject = throughWinston(transport, async () => {
      while (waiting > 0) await sleep(1);
    });
    return {
      ...subject,
      log(event) {
        waiting++;
        subject.log(event);
      },
    };
  },
  'Redtail, list': async (): Promise<Subject> => agent('list'),
  'Redtail, stream': async (): Promise<Subject> => agent('stream'),
  async 'Redtail through pino'(): Promise<Subject> {
    const log = createAgent({ redis });
    const logger = pino({ level: 'debug' }, pinoDestination(log));
    return { log: ({ level, message, fields }) => logger[level](fields, message), flush: () => log.flush() };
  },
  async 'Redtail through winston'(): Promise<Subject> {
    const log = createAgent({ redis });
    return throughWinston(winstonTransport(log), () => log.flush());
  },
  async 'Redtail through a silenced console'(): Promise<Subject> {
    const log = createAgent({ redis });
    console.log = () => {};
    captureConsole(log);
    return { log: ({ message, fields }) => console.log(message, fields), flush: () => log.flush() };
  },
};

const subject = await LOGGERS[name]();
const events = sampleEvents('usual', 8192);

async function measure(count: number): Promise<LoggerResult> {
  const startedAt = performance.now();
  let callsMs = 0;
  for (let burst = 1; burst * BURST <= count; burst++) {
    const burstAt = performance.now();
    for (let n = 0; n < BURST; n++) subject.log(events[(burst * BURST + n) % events.length] as SampleEvent);
    callsMs += performance.now() - burstAt;
    await (burst % BURSTS_PER_FLUSH === 0 ? subject.flush() : nextTurn());
  }
  await subject.flush();
  return { callNs: (callsMs * 1e6) / count, confirmedPerSecond: (count * 1000) / (performance.now() - startedAt) };
}

await measure(20_000);
process.on('message', async () => process.send?.(await measure(total)));
process.send?.('ready');
