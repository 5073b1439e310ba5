import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { type Command, InvalidArgumentError } from 'commander';
import { byteSize, dataDirFlag, flag, keyFlag, say, wholeNumber } from '../../agent/flags';
import { DEFAULT_MAX_EVENT_BYTES } from '../event/line';
import { DEFAULT_WINDOW_BYTES } from '../live/window';
import { DEFAULT_LIST_LENGTH } from '../redis/keys';
import { DEFAULT_STREAM_BYTES } from '../redis/stream-reader';
import type { Config } from '../server/config';
import { startDemo } from './demo';
import { DEFAULT_PORT } from './remote';

const MIB = 1024 * 1024;

type ServeFlags = Omit<Config, 'packageDir' | 'dev' | 'env' | 'say'> & { demo?: boolean };

function httpUrl(text: string): URL {
  if (/^https?:\/\//.test(text) && URL.canParse(text)) return new URL(text.endsWith('/') ? text : `${text}/`);
  throw new InvalidArgumentError('Give an address such as https://logs.example.com.');
}

function nonBlank(text: string): string {
  if (text.trim() === '') throw new InvalidArgumentError('It must not be empty.');
  return text.trim();
}

async function serve(flags: ServeFlags): Promise<void> {
  const dev = process.env.REDTAIL_DEV === '1';
  Object.assign(process.env, { NODE_ENV: dev ? 'development' : 'production', NEXT_TELEMETRY_DISABLED: '1' });
  const packageDir = fileURLToPath(new URL('..', import.meta.url));
  const { startServer } = await import('../server/server');
  const server = await startServer({
    ...flags,
    dataDir: resolve(flags.dataDir),
    packageDir,
    dev,
    env: process.env,
    say,
  });
  const stopDemo = flags.demo ? startDemo(packageDir, server.redisUrl, flags.key) : undefined;

  for (const signal of ['SIGINT', 'SIGTERM'] as const) {
    process.once(signal, async () => {
      await stopDemo?.();
      await server.stop();
      process.exit(0);
    });
  }
  const address = flags.publicUrl?.href ?? `${server.url}/`;
  // A token that the operator chose is theirs to hand out, and stays out of the server's output.
  say(flags.token ? `Redtail is at ${address}` : `Redtail is running. Sign in at ${address}?token=${server.token}`);
}

export function defineServe(command: Command): Command {
  return command
    .description('run the admin app')
    .addOption(flag('--port <number>', 'the port to listen on').argParser(wholeNumber(0, 65_535)).default(DEFAULT_PORT))
    .addOption(flag('--host <address>', 'the address to listen on').argParser(nonBlank).default('127.0.0.1'))
    .addOption(flag('--redis <url>', 'the Redis to use (default: run a private one)').argParser(nonBlank))
    .addOption(keyFlag())
    .addOption(dataDirFlag())
    .addOption(
      flag('--token <text>', 'the token that signs in (default: generated on first start)').argParser(nonBlank),
    )
    .addOption(
      flag('--public-url <url>', 'the address that people use, behind a proxy or by another name').argParser(httpUrl),
    )
    .addOption(flag('--demo', 'also run some small web servers that log'))
    .addOption(
      flag('--list-length <number>', 'entries kept in the list').argParser(wholeNumber(1)).default(DEFAULT_LIST_LENGTH),
    )
    .addOption(
      flag('--stream-bytes <size>', 'size of the stream in Redis')
        .argParser(byteSize(MIB))
        .default(DEFAULT_STREAM_BYTES, '128m'),
    )
    .addOption(
      flag('--window-bytes <size>', 'recent events held in memory')
        .argParser(byteSize(MIB))
        .default(DEFAULT_WINDOW_BYTES, '128m'),
    )
    .addOption(
      flag('--max-event-bytes <size>', 'larger events are cut')
        .argParser(byteSize(1024))
        .default(DEFAULT_MAX_EVENT_BYTES, '256k'),
    )
    .action(serve);
}
