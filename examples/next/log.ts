import { createAgent, type Logger } from 'redtail-agent';

// Next.js loads a module once for each bundle, and again on every change in development.
const shared = globalThis as { redtail?: Logger };
shared.redtail ??= createAgent({ service: 'next-example' });

export const log: Logger = shared.redtail;
