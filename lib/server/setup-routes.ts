// Routes for connecting a new source.
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { AGENT_PACKAGE, type Setup } from '../protocol/http';
import { withoutPasswords } from '../redis/url';
import type { Config } from './config';
import { jsonRoute, type Routes } from './route';

export function setupRoutes({ redis, key, syslog, packageDir }: Config, redisUrl: string): Routes {
  const setup: Setup = {
    redis: redis ? withoutPasswords(redisUrl) : redisUrl,
    key,
    syslogPort: syslog[0]?.port,
    command: ['node', join(packageDir, 'dist', 'redtail.js')],
  };
  let agentPackage: Buffer | undefined;
  return {
    // It holds the password of the private Redis.
    'GET /api/setup': jsonRoute('admin', () => setup),
    'GET /redtail-agent.tgz': {
      needs: 'nothing',
      async handle({ response }) {
        agentPackage ??= await readFile(join(packageDir, 'dist', AGENT_PACKAGE));
        response.writeHead(200, { 'Content-Type': 'application/gzip', 'Cache-Control': 'no-cache' }).end(agentPackage);
      },
    },
  };
}
