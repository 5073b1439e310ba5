import type { IncomingHttpHeaders } from 'node:http';
import { isIP } from 'node:net';

function parseUrl(text: string): URL | undefined {
  return URL.canParse(text) ? new URL(text) : undefined;
}

/**
 * Why a request must be refused whoever sends it, if it must. Another site's page reaches us either
 * under its own Origin, or under its own Host by pointing its name at our address.
 */
export function foreignReason(
  headers: IncomingHttpHeaders,
  ownNames: readonly string[],
  publicUrl: URL | undefined,
): string | undefined {
  const host = parseUrl(`http://${headers.host ?? ''}`);
  const name = host?.hostname ?? '';
  if (!isIP(name.replace(/^\[|\]$/g, '')) && !ownNames.includes(name) && name !== publicUrl?.hostname) {
    return 'This server does not go by that host name. Start it with --public-url to allow one.';
  }
  if (headers.origin === undefined) return undefined;
  const origin = parseUrl(headers.origin);
  if (origin && (origin.host === host?.host || origin.origin === publicUrl?.origin)) return undefined;
  return 'Requests from other sites are refused. Behind a proxy, start the server with --public-url.';
}
