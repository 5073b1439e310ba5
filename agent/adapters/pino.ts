import { Writable } from 'node:stream';
import type { Fields } from '../../lib/event/event';
import { readLine } from '../../lib/formats/line';
import { type AgentOptions, createAgent } from '../index';
import type { Logger } from '../logger';
import { requestScope } from '../request-scope';

/** pino holds up the end of its process until the transport has closed. */
const CLOSE_PATIENCE_MS = 1000;

/**
 * A pino destination in this thread, which sees the current request.
 *
 * @example
 * const logger = pino({}, pinoDestination(log));
 */
export function pinoDestination(log: Logger): { write(line: string): void } {
  return { write: (line) => log.send(readLine(line.trimEnd(), { nowMs: Date.now() })) };
}

/** For pino's `mixin` option. A transport runs in another thread, and cannot see the current request. */
export function requestFields(): Fields {
  return { ...requestScope.getStore()?.fields };
}

/**
 * @example
 * const logger = pino({ mixin: requestFields, transport: { target: 'redtail-agent/pino', options: { service: 'shop' } } });
 */
export default function transport(options: AgentOptions = {}): Writable {
  const log = createAgent({ ...options, level: 'trace' });
  const destination = pinoDestination(
    options.host ? { ...log, send: (event) => log.send({ ...event, host: options.host }) } : log,
  );
  let partial = '';
  return new Writable({
    decodeStrings: false,
    write(chunk: string | Buffer, _encoding, done) {
      const lines = `${partial}${chunk}`.split('\n');
      partial = lines.pop() as string;
      for (const line of lines) destination.write(line);
      done();
    },
    final: (done) => void log.close(CLOSE_PATIENCE_MS).then(() => done()),
  });
}
