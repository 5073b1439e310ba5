const FORM =
  /^redis(s)?(?:\+(sentinel|cluster))?:\/\/(?:([^:@/]*)(?::(.*))?@)?([^@/?#]+)((?:\/[^/?#]*){0,2})(?:\?(.*))?$/;
const HOST = /^(?:\[([\da-f:.]+)\]|([^:\s[\]]+))(?::(\d{1,5}))?$/i;
const ADVICE =
  'The Redis address must look like redis://:password@host:6379, with any symbols in the password percent-encoded.';

export interface Address {
  host: string;
  port: number;
}

export interface Credentials {
  username?: string;
  password?: string;
}

export interface RedisUrl extends Credentials {
  tls: boolean;
  /** The server, the sentinels, or some of a cluster's nodes. */
  hosts: Address[];
  db: number;
  isCluster: boolean;
  sentinel?: Credentials & { master: string };
}

export function printAddress({ host, port }: Address): string {
  return `${host.includes(':') ? `[${host}]` : host}:${port}`;
}

function decoded(text: string | null | undefined): string | undefined {
  try {
    return text ? decodeURIComponent(text) : undefined;
  } catch {
    throw new Error(ADVICE);
  }
}

/** No error repeats the URL, which holds a password. */
export function parseRedisUrl(url: string): RedisUrl {
  const [matched, tls, topology, username, password, hostList = '', path = '', query] = FORM.exec(url) ?? [];
  const segments = path.split('/').slice(1);
  const master = topology === 'sentinel' ? decoded(segments.shift()) : undefined;
  const db = Number(segments[0] ?? 0);
  const hosts = hostList.split(',').map((text) => {
    const [, bracketed, host = bracketed, port = topology === 'sentinel' ? 26_379 : 6379] = HOST.exec(text) ?? [];
    if (!host || Number(port) > 65_535) throw new Error(ADVICE);
    return { host, port: Number(port) };
  });
  if (!matched || !Number.isInteger(db) || (hosts.length > 1 && !topology)) throw new Error(ADVICE);
  if (topology === 'sentinel' && !master)
    throw new Error('A Sentinel address ends in the name of its master: redis+sentinel://host:26379/mymaster.');
  const parameters = new URLSearchParams(query);
  const sentinel = master
    ? {
        master,
        username: parameters.get('sentinelUsername') ?? undefined,
        password: parameters.get('sentinelPassword') ?? undefined,
      }
    : undefined;
  return {
    tls: !!tls,
    hosts,
    db,
    isCluster: topology === 'cluster',
    sentinel,
    username: decoded(username),
    password: decoded(password),
  };
}

export function withoutPasswords(url: string): string {
  return url.replace(/^([^/]+\/\/[^:@/]*:).*@/, '$1PASSWORD@').replace(/(password=)[^&]*/gi, '$1PASSWORD');
}
