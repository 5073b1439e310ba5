import { hostname } from 'node:os';
import { SEVERITIES, type Severity } from '../lib/event/level';
import { DEFAULT_MAX_EVENT_BYTES } from '../lib/event/line';
import { defaultDataDir, privateRedisUrlFile, readSaved } from '../lib/redis/data-dir';
import { Endpoint } from '../lib/redis/endpoint';
import { DEFAULT_KEY, DEFAULT_LIST_LENGTH, keysOf } from '../lib/redis/keys';
import type { SenderOptions } from './sender';

export interface AgentOptions {
  /** Default: `REDTAIL_REDIS`, or else the private Redis of a `redtail serve` on this machine. */
  redis?: string;
  /** Default: `REDTAIL_KEY`, or else `redtail:logs`. */
  key?: string;
  /** Default: `REDTAIL_SERVICE`, or else the name of the running npm package. */
  service?: string;
  /** Default: this machine's name. */
  host?: string;
  /** Default: `list`. */
  transport?: 'list' | 'stream';
  /** The least severe level to send. Default: `trace`. */
  level?: Severity;
  /** Default: 1,000. */
  listLength?: number;
  /** What may wait for Redis before the least severe events are dropped. Default: 32 MiB. */
  maxBufferBytes?: number;
  /** Larger events are cut to this. Default: 256 KiB. */
  maxEventBytes?: number;
  /** Told once of each reason why events have to wait. Default: a line on standard error. */
  onProblem?(message: string): void;
}

export interface Settings extends SenderOptions {
  level: Severity;
  maxEventBytes: number;
}

export const RECOVERED = 'Redis is accepting events again.';

function atLeast(name: string, value: number, minimum: number): number {
  if (Number.isInteger(value) && value >= minimum) return value;
  throw new Error(`${name} must be a whole number of at least ${minimum}.`);
}

function oneOf<T extends string>(name: string, value: T, choices: readonly T[]): T {
  if (choices.includes(value)) return value;
  throw new Error(`${name} must be one of ${choices.join(', ')}.`);
}

function printProblem(message: string): void {
  process.stderr.write(`redtail-agent: ${message}\n`);
}

/** Fills in the defaults. Throws on a setting that could never work. */
export function resolveOptions(options: AgentOptions, env: NodeJS.ProcessEnv): Settings {
  const redis = options.redis || env.REDTAIL_REDIS || readSaved(privateRedisUrlFile(defaultDataDir(env)));
  if (!redis)
    throw new Error('No Redis was named. Give its URL, set REDTAIL_REDIS, or start `redtail serve` on this machine.');
  const keys = keysOf(options.key ?? (env.REDTAIL_KEY || DEFAULT_KEY));
  const transport = oneOf('transport', options.transport ?? 'list', ['list', 'stream']);
  const onProblem = options.onProblem ?? printProblem;
  return {
    redis: new Endpoint(redis, keys.list, true),
    keys,
    source: {
      host: String(options.host ?? hostname()),
      service: String(options.service ?? env.REDTAIL_SERVICE ?? env.npm_package_name ?? ''),
    },
    level: oneOf('level', options.level ?? 'trace', SEVERITIES),
    listLength: transport === 'list' ? atLeast('listLength', options.listLength ?? DEFAULT_LIST_LENGTH, 1) : 0,
    maxBufferBytes: atLeast('maxBufferBytes', options.maxBufferBytes ?? 32 * 1024 * 1024, 4096),
    maxEventBytes: atLeast('maxEventBytes', options.maxEventBytes ?? DEFAULT_MAX_EVENT_BYTES, 1024),
    onRecovery: options.onProblem ? undefined : () => printProblem(RECOVERED),
    onProblem: (message) => {
      try {
        onProblem(message);
      } catch {
        printProblem(message);
      }
    },
  };
}
