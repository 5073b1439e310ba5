import AxeBuilder from '@axe-core/playwright';
import { expect } from '@playwright/test';
import { LIST } from '../support/redis';
import { rowsOf, signIn, test } from './fixtures';

const ENTRIES = [
  '{"gap":{"count":7,"reason":"agent buffer full"}}',
  ...['trace', 'debug', 'info', 'warn', 'error', 'fatal', 'other'].map((level) =>
    JSON.stringify({
      level,
      host: 'web-01',
      service: 'shop',
      message: `a \x1b[32mline\x1b[0m of ${level}\nmore`,
      requestId: 'r1',
      user: { id: 1 },
    }),
  ),
];

for (const [colorScheme, width] of [
  ['light', 1400],
  ['dark', 1400],
  ['dark', 390],
] as const) {
  test(`no screen has a serious violation or overflows, ${colorScheme} at ${width} px`, async ({ page, server }) => {
    const check = async (screen) => {
      await expect(page.getByText(/^(?:Loading|Counting|Grouping)…/)).toHaveCount(0);
      const { violations } = await new AxeBuilder({ page }).analyze();
      const serious = violations.filter(({ impact }) => impact === 'serious' || impact === 'critical');
      expect
        .soft(
          serious.flatMap(({ id, nodes }) =>
            nodes.slice(0, 2).map((node) => `${id}: ${node.html} ${node.any[0]?.message}`),
          ),
          screen,
        )
        .toEqual([]);
      expect.soft(await page.evaluate(() => document.documentElement.scrollWidth), screen).toBe(width);
    };
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 800 });
    await page.goto(server.url);
    await check('sign-in');
    await signIn(page, server);
    await check('empty');
    await server.redis.client.lpush(LIST, ...ENTRIES);
    await signIn(page, server, 'q=level>=debug line&columns=requestId');
    await expect(rowsOf(page)).toHaveCount(5);
    await page.getByRole('button', { name: /Time range/ }).click();
    await check('menu');
    await page.keyboard.press('Escape');
    await page.keyboard.press('k');
    await expect(page.getByRole('complementary')).toContainText('fatal');
    await check('event');
    await page.keyboard.press('Escape');
    await page.keyboard.press('?');
    await check('help');
    await page.keyboard.press('Escape');
    for (const link of await page.getByRole('navigation', { name: 'Screens' }).getByRole('link').all()) {
      await link.click();
      await check(await link.textContent());
    }
    await signIn(page, server, 'view=alerts&rule=new');
    await check('rule editor');
  });
}
