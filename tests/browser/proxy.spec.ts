import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from '@playwright/test';
import { makeCertificate } from '../support/certificate';
import { tempDir } from '../support/cleanup';
import { startNginx } from '../support/nginx';
import { freePort, ROOT } from '../support/process';
import { LIST } from '../support/redis';
import { startServer, TOKEN } from '../support/server';
import { range, until } from '../support/wait';
import { rowsOf, test } from './fixtures';

test.use({ ignoreHTTPSErrors: true });

test('behind the nginx example, under a sub-path, a viewer moves between nodes and misses nothing', async ({
  page,
  server: { redis, dataDir },
}) => {
  const port = await freePort();
  const url = `https://127.0.0.1:${port}/ops/logs/`;
  const nodes = [];
  for (const _ of range(2)) nodes.push(await startServer({ redis, dataDir, args: ['--public-url', url] }));
  const { cert, key } = makeCertificate();
  const example = readFileSync(join(ROOT, 'deploy/nginx.conf'), 'utf8');
  startNginx(
    tempDir(),
    example
      .replace(/:710(\d)/g, (_, n) => `:${nodes[n].port}`)
      .replace('443', `127.0.0.1:${port}`)
      .replace(/\S+cert.pem/, cert)
      .replace(/\S+key.pem/, key),
  );
  const failed = [];
  page.on('response', (response) => response.status() >= 400 && failed.push(response.url()));
  const response = await until(() => page.goto(`${url.slice(0, -1)}?token=${TOKEN}`).catch(() => undefined));
  expect(response.headers()['content-security-policy']).toMatch(/^default-src 'none'; script-src 'self' 'sha256/);
  await expect(page.getByRole('status')).toHaveText('Live');
  await redis.client.lpush(LIST, 'one');
  await expect(page.getByRole('region', { name: 'Histogram' })).toContainText('1 match');
  expect([page.url(), failed]).toEqual([url, []]);

  const viewers = await Promise.all(nodes.map(async (node) => (await node.json('/api/status')).viewers));
  await nodes[viewers.indexOf(1)].child.kill();
  await redis.client.lpush(LIST, 'two', 'three');
  await expect(rowsOf(page)).toHaveText([/one/, /two/, /three/]);
  await page.getByRole('link', { name: 'Status' }).click();
  await expect(page.getByText('Everything is working')).toBeVisible();
});
