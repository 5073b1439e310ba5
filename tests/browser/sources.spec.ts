import { expect } from '@playwright/test';
import { Child, script } from '../support/process';
import { signIn, test } from './fixtures';

test('the snippets work as they are shown, and the screen confirms each first event', async ({ page, server }) => {
  await signIn(page, server, 'view=add');
  await page.getByRole('button', { name: 'Make a token' }).click();
  await expect(page.locator('pre')).toContainText('Bearer rt_');
  const runners = {
    curl: (code) => new Child('sh', ['-c', code]),
    'Node.js': (code) => script(code.replace(/^import.*/, '')),
    PHP: (code) => new Child('php', ['-r', code]),
    Python: (code) => new Child('python3', ['-c', code]),
  };
  for (const [kind, run] of Object.entries(runners)) {
    await page.getByLabel('Name of the service').fill(`from-${kind}`);
    await page.getByRole('button', { name: kind }).click();
    await page.waitForResponse(/after=/);
    await expect(page.getByText('Waiting for the first event')).toBeVisible();
    expect(await run(await page.locator('pre').last().innerText()).ended).toBe(0);
    await expect(page.getByText('It works. The first event was: hello')).toBeVisible();
  }
});

test("a viewer's link signs in without the admin's controls, until it is revoked", async ({
  page,
  server,
  browser,
}) => {
  await signIn(page, server, 'view=tokens');
  await page.getByLabel('Name').fill('on call');
  await page.getByRole('button', { name: 'Create' }).click();
  const viewer = await browser.newPage();
  await viewer.goto(await page.locator('pre').innerText());
  await expect(viewer.getByText('Ask an admin')).toBeVisible();
  await expect(viewer.getByRole('link', { name: 'Tokens' })).toBeHidden();
  page.on('dialog', (dialog) => dialog.accept());
  await page.getByRole('button', { name: 'Revoke on call' }).click();
  await expect(viewer.getByRole('status')).toHaveText('Signed out');
  await viewer.close();
});
