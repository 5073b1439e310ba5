import type { IncomingHttpHeaders, IncomingMessage, RequestListener, ServerResponse } from 'node:http';
import type { Access } from '../auth/access';
import type { Pages } from './pages';
import { HttpError, refusalOf, sendError } from './reply';
import type { Routes } from './route';

const SECURITY_HEADERS: [string, string][] = [
  ['X-Content-Type-Options', 'nosniff'],
  ['Referrer-Policy', 'same-origin'],
  ['X-Frame-Options', 'DENY'],
];
const PUBLIC_FILE = /^\/(?:_next\/static\/|[\w-]+\.(?:svg|ico|png)$)/;

export interface HttpParts {
  access: Access;
  foreignReason(headers: IncomingHttpHeaders): string | undefined;
  routes: Routes;
  pages: Pages;
  secure: boolean;
  redisUrl: string;
  onError(error: unknown): void;
}

/** Trades `?token=` for a cookie, and sends the browser to the same address without it. */
function signIn({ access, secure }: HttpParts, url: URL, response: ServerResponse): boolean {
  if (!access.isToken(url.searchParams.get('token')?.trim())) return false;
  url.searchParams.delete('token');
  response.writeHead(303, {
    'Set-Cookie': access.signInCookie(secure),
    Location: `./${url.search}`,
    'Cache-Control': 'no-store',
  });
  response.end();
  return true;
}

async function dispatch(
  parts: HttpParts,
  request: IncomingMessage,
  response: ServerResponse,
  signal: AbortSignal,
): Promise<void> {
  const { access, routes, pages } = parts;
  const foreign = parts.foreignReason(request.headers);
  if (foreign) throw new HttpError(403, foreign);
  if (!request.url?.startsWith('/')) throw new HttpError(400, 'The request names no path.');
  const url = new URL(`http://redtail${request.url}`);
  const method = request.method === 'HEAD' ? 'GET' : request.method;
  const route = routes[`${method} ${url.pathname}`];
  const allowed = route?.open || access.allows(request.headers);

  if (method === 'GET' && url.pathname === '/') {
    if (signIn(parts, url, response)) return;
    return allowed ? pages.serve(request, response) : pages.serveSignIn(request, response);
  }
  if (method === 'GET' && PUBLIC_FILE.test(url.pathname)) return pages.serve(request, response);
  if (!allowed) throw new HttpError(401, 'Send the token as `Authorization: Bearer TOKEN`.');
  if (!route) {
    if (pages.owns(url.pathname)) return pages.serve(request, response);
    const methods = Object.keys(routes).flatMap((key) => (key.endsWith(` ${url.pathname}`) ? key.split(' ', 1) : []));
    if (methods.length === 0) throw new HttpError(404, 'There is no such route.');
    response.setHeader('Allow', methods.join(', '));
    throw new HttpError(405, `This route takes ${methods.join(' or ')}.`);
  }
  const parameters = Object.fromEntries([...url.searchParams].filter(([, value]) => value !== ''));
  await route.handle({ request, response, parameters, signal });
}

export function createHandler(parts: HttpParts): RequestListener {
  return (request, response) => {
    for (const [name, value] of SECURITY_HEADERS) response.setHeader(name, value);
    const abandoned = new AbortController();
    response.once('close', () => response.writableFinished || abandoned.abort());
    dispatch(parts, request, response, abandoned.signal).catch((error: unknown) => {
      if (abandoned.signal.aborted) return;
      const refusal = refusalOf(error, parts.redisUrl);
      if (!refusal) parts.onError(error);
      if (response.headersSent) response.destroy();
      else if (refusal) sendError(response, refusal.status, refusal);
      else sendError(response, 500, { message: 'The server failed. Its output has the details.' });
    });
  };
}
