import type { RequestError } from 'redtail-agent/next';

// Next.js also builds this file for its edge runtime, where the agent cannot run.

export async function register(): Promise<void> {
  if (process.env.NEXT_RUNTIME !== 'nodejs') return;
  const [{ logRequests }, { log }] = await Promise.all([import('redtail-agent/next'), import('./log')]);
  logRequests(log);
}

export async function onRequestError(...failure: RequestError): Promise<void> {
  if (process.env.NEXT_RUNTIME !== 'nodejs') return;
  const [{ logRequestError }, { log }] = await Promise.all([import('redtail-agent/next'), import('./log')]);
  logRequestError(log, ...failure);
}
