import { keepLastWords } from './last-words';
import { createLogger, type Logger } from './logger';
import { type AgentOptions, resolveOptions } from './options';
import { Sender } from './sender';

export type { Draft } from '../lib/event/event';
export type { Level, Severity } from '../lib/event/level';
export type { Logger, LogMethod } from './logger';
export type { AgentOptions } from './options';
export type { Stats } from './sender';

/**
 * Starts an agent. This call throws on a setting that could never work; nothing after it does.
 *
 * @example
 * const log = createAgent({ redis: 'redis://localhost:6379', service: 'shop' });
 * log.error('charge failed', { orderId, err });
 */
export function createAgent(options: AgentOptions = {}): Logger {
  const settings = resolveOptions(options, process.env);
  const sender = new Sender(settings);
  const log = createLogger({ ...settings, sender });
  keepLastWords(sender, log);
  return log;
}
