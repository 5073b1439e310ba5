import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { Duplex } from 'node:stream';

export interface Pages {
  serve(request: IncomingMessage, response: ServerResponse): Promise<void>;
  /** Answers 401, with the sign-in page. */
  serveSignIn(request: IncomingMessage, response: ServerResponse): Promise<void>;
  /** Whether a path is Next.js's own, such as those of its development tools. */
  owns(path: string): boolean;
  upgrade(request: IncomingMessage, socket: Duplex, head: Buffer): void;
}

/** Next.js starts in the background, so that the API and the socket need not wait for it. */
export function startPages(packageDir: string, dev: boolean): Pages {
  // Next.js ends websocket upgrades on the server that it knows of, so it gets one that never listens.
  const decoy = createServer();
  const starting = import('next').then(async ({ default: next }) => {
    const app = next({ dir: packageDir, dev, httpServer: decoy, quiet: !dev });
    await app.prepare();
    return app.getRequestHandler();
  });
  // A failure to start is reported by each request for a page.
  starting.catch(() => {});
  const serve: Pages['serve'] = async (request, response) => (await starting)(request, response);
  return {
    serve,
    serveSignIn(request, response) {
      request.url = '/sign-in';
      request.headers['if-none-match'] = undefined;
      const writeHead = response.writeHead.bind(response);
      response.writeHead = () => writeHead(401, { 'Cache-Control': 'no-store' });
      return serve(request, response);
    },
    owns: (path) => dev && /^\/_+next/.test(path),
    upgrade: (request, socket, head) => decoy.emit('upgrade', request, socket, head) || socket.destroy(),
  };
}
