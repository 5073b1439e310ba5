import { expect } from '@playwright/test';
import { startReceiver } from '../support/receiver';
import { LIST } from '../support/redis';
import { range } from '../support/wait';
import { rowsOf, signIn, test } from './fixtures';

test('a rule is previewed, tested, saved, and seen to fire', async ({ page, server }) => {
  const { url, posts } = await startReceiver();
  await server.redis.client.lpush(LIST, 'ERROR timeout 1', 'ERROR timeout 2');
  await signIn(page, server, 'q=timeout');
  await page.getByRole('button', { name: 'Views' }).click();
  await page.getByRole('button', { name: 'Alert on this query' }).click();
  await page.getByLabel('Name').fill('Timeouts');
  await page.getByLabel('At least').fill('2');
  await expect(page.getByRole('region', { name: 'Preview' })).toContainText('would have fired 1 time');
  await page.getByLabel('Address').fill(url);
  await page.getByRole('button', { name: 'Send a test' }).click();
  await expect(page.getByText('Delivered. Answered 200.')).toBeVisible();
  await page.getByRole('button', { name: 'Save' }).click();
  await expect(page.getByRole('listitem')).toContainText('Watching');

  await server.redis.client.lpush(LIST, 'ERROR timeout 3', 'ERROR timeout 4');
  await expect(page.getByRole('listitem')).toContainText('Firing');
  await expect(page.getByRole('row', { name: /delivered/ })).toHaveCount(2);
  await page.goto(posts[1].json.link);
  await expect(rowsOf(page).last()).toContainText('timeout 4');
});

test("saving over a colleague's change is refused with the reason", async ({ page, server }) => {
  const rule = { name: 'New errors', when: { type: 'error' }, targets: [{ url: (await startReceiver()).url }] };
  await server.send('PUT', '/api/settings', { rules: [rule] });
  await signIn(page, server, 'view=alerts');
  await page.getByRole('button', { name: /New errors/ }).click();
  await server.send('PUT', '/api/settings', { rules: [{ ...rule, enabled: false }] });
  await page.getByRole('button', { name: 'Save' }).click();
  await expect(page.getByRole('dialog')).toContainText('Someone else has changed it');
});

test('a view is saved and opened again', async ({ page, server }) => {
  await signIn(page, server, 'q=status>=500&columns=path');
  await page.getByRole('button', { name: 'Views' }).click();
  await page.getByLabel('Name of the view').fill('Failing');
  await page.keyboard.press('Enter');
  await expect(page.getByRole('button', { name: 'Failing', exact: true })).toBeVisible();
  await signIn(page, server);
  await page.getByRole('button', { name: 'Views' }).click();
  await page.getByRole('button', { name: 'Failing', exact: true }).click();
  await expect(page).toHaveURL(/q=status%3E%3D500&columns=path/);
});

test('an error group is resolved, returns, and leads to its events', async ({ page, server }) => {
  await server.redis.client.lpush(LIST, 'ERROR timeout after 1 ms', 'INFO fine');
  await signIn(page, server, 'view=errors');
  await page.getByRole('button', { name: 'Resolve' }).click();
  await expect(page.getByRole('button', { name: 'Reopen' })).toBeVisible();
  await server.redis.client.lpush(LIST, 'ERROR timeout after 2 ms');
  await page.getByRole('button', { name: /returned.*timeout after/i }).click();
  await expect(rowsOf(page)).toHaveText([/after 1 ms/, /after 2 ms/]);
});

test('the feed, a time range and a permalink reach into the archive', async ({ page, server }) => {
  await server.redis.client.lpush(LIST, ...range(5).map((n) => `2026-01-01T10:0${n}:00Z INFO archived ${n}`));
  const [{ id }] = await server.events();
  await server.child.kill('SIGTERM');
  await server.redis.client.flushall();
  await server.start();
  await server.redis.client.lpush(LIST, 'fresh');
  await signIn(page, server, `utc=1&event=${id}`);
  await expect(page.getByRole('complementary')).toContainText('archived 0');
  await expect(rowsOf(page)).toHaveCount(6);
  await page.getByRole('button', { name: /Time range/ }).click();
  await page.getByLabel('From').fill('2026-01-01T10:01');
  await page.getByLabel('To (').fill('2026-01-01T10:03');
  await page.getByRole('button', { name: 'Show this range' }).click();
  await expect(rowsOf(page)).toHaveText([/archived 1/, /archived 2/]);
  await expect(page.getByRole('region', { name: 'Histogram' })).toContainText('2 matches in this range');
});
