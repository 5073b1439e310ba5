// The page is a Next.js app that is built ahead into plain files, so a running server need not load Next.js.

import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { join } from 'node:path';
import type { Duplex } from 'node:stream';
import sirv from 'sirv';
import { sendError } from './reply';

export interface Pages {
  serve(request: IncomingMessage, response: ServerResponse): Promise<void> | void;
  /** Answers 401, with the sign-in page. */
  serveSignIn(request: IncomingMessage, response: ServerResponse): Promise<void> | void;
  /** Whether a path belongs to Next.js's development tools. */
  owns(path: string): boolean;
  upgrade(request: IncomingMessage, socket: Duplex, head: Buffer): void;
}

/** Only the page's own files and its own inline scripts may run, and it may talk only to this server. */
function policyFor(html: string): string {
  const digests = [...html.matchAll(/<script(?![^>]* src=)[^>]*>(.*?)<\/script>/gs)].map(
    (match) =>
      `'sha256-${createHash('sha256')
        .update(match[1] as string)
        .digest('base64')}'`,
  );
  const own = ['style-src', 'img-src', 'connect-src', 'form-action'].map((directive) => `${directive} 'self'`);
  return [
    "default-src 'none'",
    `script-src 'self' ${digests.join(' ')}`,
    ...own,
    "base-uri 'none'",
    "frame-ancestors 'none'",
  ].join('; ');
}

export function builtPages(packageDir: string): Pages {
  const folder = join(packageDir, 'out');
  const page = (name: string, status: number): Pages['serve'] => {
    const html = readFileSync(join(folder, name), 'utf8');
    const headers = {
      'Content-Type': 'text/html; charset=utf-8',
      'Content-Security-Policy': policyFor(html),
      'Cache-Control': 'no-store',
    };
    return (_request, response) => void response.writeHead(status, headers).end(html);
  };
  const index = page('index.html', 200);
  const files = sirv(folder, {
    etag: true,
    extensions: [],
    setHeaders: (response, path) =>
      response.setHeader('Cache-Control', path.startsWith('/_next/') ? 'max-age=31536000, immutable' : 'no-cache'),
  });
  return {
    serve: (request, response) =>
      /^\/(?:\?|$)/.test(request.url ?? '')
        ? index(request, response)
        : files(request, response, () => sendError(response, 404, { message: 'There is no such file.' })),
    serveSignIn: page('sign-in.html', 401),
    owns: () => false,
    upgrade: (_request, socket) => socket.destroy(),
  };
}

/** For `npm run dev`: compiles on demand, and reloads on every change. */
export async function livePages(packageDir: string): Promise<Pages> {
  // Next.js ends websocket upgrades on the server that it knows of, so it gets one that never listens.
  const decoy = createServer();
  const app = (await import('next')).default({ dir: packageDir, dev: true, httpServer: decoy });
  await app.prepare();
  const serve = app.getRequestHandler();
  return {
    serve,
    serveSignIn: (request, response) => serve(Object.assign(request, { url: '/sign-in' }), response),
    owns: (path) => /^\/_+next/.test(path),
    upgrade: (request, socket, head) => decoy.emit('upgrade', request, socket, head) || socket.destroy(),
  };
}
