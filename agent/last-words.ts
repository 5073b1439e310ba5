// Delivers what is still buffered when the process ends, and leaves how it ends as it was.

import type { Logger } from './logger';
import type { Sender } from './sender';

/** The longest that an ending process is held up, for all its agents together. */
const PATIENCE_MS = 2000;
const SIGNALS = ['SIGTERM', 'SIGINT', 'SIGHUP'] as const;

const agents = new Map<Sender, Logger>();

function flushAll(deadline: number): void {
  for (const sender of agents.keys()) sender.flushBlocking(Math.max(deadline - performance.now(), 1));
}

function onExit(): void {
  const deadline = performance.now() + PATIENCE_MS;
  flushAll(deadline);
  // Nothing runs after the remaining exit handlers, so what they log has to leave at once.
  let isFlushing = false;
  for (const sender of agents.keys()) {
    sender.hooks.onWrite = () => {
      if (isFlushing || performance.now() >= deadline) return;
      isFlushing = true;
      flushAll(deadline);
      isFlushing = false;
    };
  }
}

/** Stays behind the host's exit handlers, so that what they log goes in one batch. */
function onNewListener(name: string | symbol, listener: unknown): void {
  if (name !== 'exit' || listener === onExit || Symbol.for('redtail.exit') in (listener as object)) return;
  queueMicrotask(() => agents.size > 0 && process.off('exit', onExit).on('exit', onExit));
}
// Two copies of the agent in one process must not keep overtaking each other.
Object.assign(onExit, { [Symbol.for('redtail.exit')]: true });

/** A monitor sees the error without handling it. */
function onUncaught(error: unknown, origin: string): void {
  const isHandled = process.listenerCount('uncaughtException') > 0 || process.hasUncaughtExceptionCaptureCallback();
  for (const log of agents.values()) log[isHandled ? 'error' : 'fatal'](error, { origin });
}

/**
 * Runs before the host's listeners and steps aside, so that they count the same listeners as without us.
 * If there are none, the signal is raised again and does what it would have done.
 */
function onSignal(signal: NodeJS.Signals): void {
  process.off(signal, onSignal);
  const isHandled = process.listenerCount(signal) > 0;
  // A handled SIGHUP means "reload". After the others, a handler may end the process at any moment.
  if (!isHandled || signal !== 'SIGHUP') flushAll(performance.now() + PATIENCE_MS);
  if (!isHandled) process.kill(process.pid, signal);
  else process.nextTick(() => agents.size > 0 && process.off(signal, onSignal).prependListener(signal, onSignal));
}

export function keepLastWords(sender: Sender, log: Logger): void {
  if (agents.size === 0) {
    process.on('exit', onExit).on('uncaughtExceptionMonitor', onUncaught).on('newListener', onNewListener);
    for (const signal of SIGNALS) process.prependListener(signal, onSignal);
  }
  agents.set(sender, log);
  sender.hooks.onClose = () => {
    agents.delete(sender);
    if (agents.size > 0) return;
    process.off('exit', onExit).off('uncaughtExceptionMonitor', onUncaught).off('newListener', onNewListener);
    for (const signal of SIGNALS) process.off(signal, onSignal);
  };
}
