import { subscribe } from 'node:diagnostics_channel';
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Logger } from '../logger';
import { trackRequest } from '../request-log';
import { requestScope, scopeOf } from '../request-scope';

/** The arguments of `onRequestError` in `instrumentation.ts`. */
export type RequestError = [
  error: unknown,
  request: { path: string; method: string; headers: Record<string, string | string[] | undefined> },
  context: { routePath: string; routeType: string },
];

/** Call from `register`. Next.js has no hook for requests, so this listens to every HTTP server in the process. */
export function logRequests(log: Logger): void {
  subscribe('http.server.request.start', (message) => {
    const { request, response } = message as { request: IncomingMessage; response: ServerResponse };
    if (!request.url?.startsWith('/_next/')) requestScope.enterWith(trackRequest(log, request, response));
  });
}

/** Call from `onRequestError`. A page can fail after its status has been sent, so this is an event of its own. */
export function logRequestError(log: Logger, ...[err, request, { routePath, routeType }]: RequestError): void {
  const fields = { method: request.method, path: request.path.split('?')[0], route: routePath, routeType, err };
  requestScope.run(requestScope.getStore() ?? scopeOf(request.headers), () =>
    log.error(err instanceof Error ? err.message : String(err), fields),
  );
}
