import { test as base, expect, type Locator, type Page } from '@playwright/test';
import { cleanUp } from '../support/cleanup';
import { startServer, type TestServer, TOKEN } from '../support/server';

/** Every test has a server of its own, and fails on an uncaught error or a policy violation in the page. */
export const test = base.extend<{ server: TestServer; serverArgs: string[] }>({
  serverArgs: [[], { option: true }],
  server: async ({ page, serverArgs }, use) => {
    const errors: Error[] = [];
    page.on('pageerror', (error) => errors.push(error));
    page.on(
      'console',
      (message) => message.text().includes('Content Security Policy') && errors.push(new Error(message.text())),
    );
    try {
      await use(await startServer({ args: serverArgs }));
    } finally {
      await cleanUp();
    }
    expect(errors).toEqual([]);
  },
});

export async function signIn(page: Page, server: TestServer, search: string = ''): Promise<void> {
  await page.goto(`${server.url}/?token=${TOKEN}&${search}`);
  await expect(page.getByRole('status')).toHaveText(/Live|Connected/);
}

export function rowsOf(page: Page): Locator {
  return page.getByRole('log').locator('[data-event-id]');
}
