// How a command finds a running server.

import type { Command } from 'commander';
import { dataDirFlag, flag, UsageError } from '../../agent/flags';
import { savedToken } from '../auth/token';
import type { ErrorBody } from '../protocol/http';

export const DEFAULT_PORT = 7100;

export interface RemoteFlags {
  url: string;
  token?: string;
  dataDir: string;
}

export interface Remote {
  /** Ends in a slash. */
  url: URL;
  token: string;
}

export function withRemoteFlags(command: Command): Command {
  return command
    .addOption(
      flag('--url <url>', "the server's address, or its sign-in link").default(`http://127.0.0.1:${DEFAULT_PORT}`),
    )
    .addOption(flag('--token <text>', 'default: the token of the server on this machine'))
    .addOption(dataDirFlag());
}

export function resolveRemote(flags: RemoteFlags): Remote {
  if (!/^https?:\/\//.test(flags.url) || !URL.canParse(flags.url))
    throw new UsageError('--url must look like http://127.0.0.1:7100.');
  const given = new URL(flags.url);
  // This machine's token is never sent to another machine unasked.
  const isLocal = /^(?:localhost|127\.[\d.]+|\[::1\])$/.test(given.hostname);
  const token = flags.token ?? given.searchParams.get('token') ?? (isLocal ? savedToken(flags.dataDir) : undefined);
  if (!token) throw new UsageError('Give the token with --token or REDTAIL_TOKEN.');
  return { url: new URL(given.pathname.replace(/\/?$/, '/'), given.origin), token };
}

export function unreachable(url: URL): Error {
  return new Error(`Cannot reach Redtail at ${url.href}. Start it, or correct --url.`);
}

/** Throws the server's own message on a refusal. */
export async function callRemote({ url, token }: Remote, path: string, init: RequestInit = {}): Promise<Response> {
  const response = await fetch(new URL(path, url), { ...init, headers: { authorization: `Bearer ${token}` } }).catch(
    () => {
      throw unreachable(url);
    },
  );
  if (response.ok) return response;
  if (response.status === 401) throw new Error('The server refused the token. Give the right one with --token.');
  const body = (await response.json().catch(() => undefined)) as ErrorBody | undefined;
  const message = body?.error?.message ?? `${url.href} answered ${response.status}.`;
  throw response.status === 400 ? new UsageError(message) : new Error(message);
}
