import { readFileSync } from 'node:fs';
import { expect } from '@playwright/test';
import { script } from '../support/process';
import { LIST } from '../support/redis';
import { range } from '../support/wait';
import { rowsOf, signIn, test } from './fixtures';

function flood(server, perSecond, level = 'info') {
  const code = `const log = createAgent();
    for (let n = 0; n < 200_000; await new Promise((resolve) => setTimeout(resolve, 10)))
      for (let i = 0; i < ${perSecond / 100}; i++) log.${level}('event number ' + n++, { padding: 'x'.repeat(100) });`;
  return script(code, { env: { REDTAIL_REDIS: server.redis.url } });
}

function setHidden(page, hidden) {
  return page.evaluate((value) => {
    Object.defineProperty(document, 'hidden', { value, configurable: true });
    document.dispatchEvent(new Event('visibilitychange'));
  }, hidden);
}

test('markup is literal text everywhere', async ({ page, server }) => {
  const markup = '<img src=x onerror=window.hit=1> List<int>';
  await server.redis.client.lpush(
    LIST,
    JSON.stringify({ level: 'error', message: `\x1b[31m${markup}`, host: markup, [markup]: markup }),
  );
  await signIn(page, server, 'q=img');
  await rowsOf(page).click();
  await expect(page.getByRole('complementary').getByText(markup)).toHaveCount(4);
  for (const link of await page
    .getByRole('navigation', { name: 'Screens' })
    .getByRole('link', { name: /Patterns|Sources|Errors|Redis list/ })
    .all()) {
    await link.click();
    await expect(page.getByText('List<int>').first()).toBeVisible();
    expect(await page.evaluate(() => [window.hit, document.querySelector('img[src=x]')])).toEqual([undefined, null]);
  }
});

test('colours are shown and searched through, digits are kept, and traces unfold', async ({ page, server }) => {
  await server.redis.client.lpush(
    LIST,
    '\x1b[33mWARN\x1b[0m disk low',
    '{"msg":"boom\\n  at deep (a.js:1)","id":9007199254740993}',
  );
  await signIn(page, server, 'q="WARN disk" OR id:9007199254740993');
  await expect(rowsOf(page).first().locator('.text-warn')).toHaveText(['warn', 'WARN']);
  await expect(rowsOf(page).last()).toContainText('id=9007199254740993');
  await expect(page.getByText('at deep')).toBeHidden();
  await page.getByRole('button', { name: '1 line' }).click();
  await page.getByText('at deep').click();
  await expect(page.getByRole('complementary')).toContainText('9007199254740993');
});

test('huge lines are rows like any other', async ({ page, server }) => {
  await server.redis.client.lpush(LIST, 'before', 'a'.repeat(200_000), 'b'.repeat(5_000_000), 'after');
  await signIn(page, server, 'wrap=1');
  await expect(rowsOf(page)).toHaveText([/before/, /aaaa/, /bbbb.*cut from 5,000,\d+ bytes/, /after/]);
});

test('52 events with one time, two of them identical, are all there in order', async ({ page, server }) => {
  const messages = [...range(50).map((n) => `m${n};`), 'twin', 'twin'];
  await page.setViewportSize({ width: 1200, height: 1500 });
  await server.redis.client.lpush(
    LIST,
    ...messages.map((message) => JSON.stringify({ time: '2026-01-01T00:00:00Z', message })),
  );
  await signIn(page, server);
  await expect(rowsOf(page)).toContainText(messages);
  await expect(rowsOf(page)).toHaveCount(52);
});

for (const search of ['', 'wrap=1']) {
  test(`scrolling back reaches the first event, and loading never moves the rows (${search})`, async ({
    page,
    server,
  }) => {
    await server.redis.client.lpush(LIST, ...range(900).map((n) => `line ${n}; ${'word '.repeat((n % 3) * 15)}`));
    await signIn(page, server, search);
    await expect(page.getByText('line 899;')).toBeInViewport();
    const steps = await page.getByRole('log').evaluate(async (log) => {
      const settle = async () => {
        for (let frame = 0; frame < 4; frame++) await new Promise(requestAnimationFrame);
      };
      const moved = [];
      while (!log.textContent.includes('line 0;') && moved.length < 400) {
        const row = [...log.querySelectorAll('[data-event-id]')].find(
          (one) => one.getBoundingClientRect().top > log.getBoundingClientRect().top,
        );
        const top = () => log.querySelector(`[data-event-id="${row.dataset.eventId}"]`)?.getBoundingClientRect().top;
        const before = top();
        log.scrollTop -= 400;
        await settle();
        moved.push(Math.round(top() - before));
      }
      return moved;
    });
    expect([...steps.slice(0, -1).entries()].filter(([, movedPx]) => movedPx !== 400)).toEqual([]);
    await expect(page.getByText('line 0;')).toBeAttached();
  });
}

test('each jump to the top loads older rows, the one from the live end too', async ({ page, server }) => {
  await server.redis.client.lpush(LIST, ...range(900).map((n) => `line ${n};`));
  await signIn(page, server);
  await expect(page.getByText('line 899;')).toBeInViewport();
  const log = page.getByRole('log');
  for (const first of [700, 500, 300]) {
    await log.evaluate((element) => element.scrollTo(0, 0));
    await expect(page.getByText(`line ${first};`)).toBeInViewport();
    await expect.poll(() => log.evaluate((element) => element.scrollTop)).toBeGreaterThan(0);
  }
});

test('a selection or an open menu holds the rows still while events arrive', async ({ page, server }) => {
  await signIn(page, server);
  flood(server, 2000);
  const arrivals = async () => {
    const count = page.getByRole('button', { name: /^info/ });
    for (const _ of range(5)) await expect(count).not.toHaveText(await count.textContent());
  };
  await arrivals();
  await page.getByRole('button', { name: 'Export' }).click();
  await expect(page.getByRole('status')).toContainText('paused');
  const held = await rowsOf(page).last().textContent();
  await arrivals();
  await expect(rowsOf(page).last()).toHaveText(held);
  await expect(page.getByRole('link', { name: 'CSV' })).toBeVisible();
  await page.keyboard.press('Escape');
  await expect(page.getByRole('status')).toHaveText('Live');

  const { x, y } = await page.getByRole('log').boundingBox();
  await page.mouse.move(x + 20, y + 100);
  await page.mouse.down();
  await page.mouse.move(x + 600, y + 160);
  await page.mouse.up();
  const selection = () =>
    page.evaluate(() => [String(getSelection()), getSelection().getRangeAt(0).getBoundingClientRect().top]);
  const selected = await selection();
  expect(selected[0]).toContain('event number');
  await arrivals();
  expect(await selection()).toEqual(selected);
});

test('a hidden tab counts errors in its title, holds its memory level, and is current on return', async ({
  page,
  server,
  context,
}) => {
  await signIn(page, server);
  const session = await context.newCDPSession(page);
  const heapAfter = async (errors) => {
    await expect
      .poll(async () => Number((await page.title()).replace(/\D/g, '')), { timeout: 40_000 })
      .toBeGreaterThan(errors);
    await session.send('HeapProfiler.collectGarbage');
    return (await session.send('Runtime.getHeapUsage')).usedSize;
  };
  await setHidden(page, true);
  const app = flood(server, 20_000, 'error');
  const early = await heapAfter(40_000);
  expect((await heapAfter(140_000)) - early).toBeLessThan(4e6);
  // What a browser does to a tab that has been in the background for long.
  await session.send('Page.setWebLifecycleState', { state: 'frozen' });
  await app.ended;
  await session.send('Page.setWebLifecycleState', { state: 'active' });
  await setHidden(page, false);
  await expect(page).toHaveTitle('Redtail');
  await expect(rowsOf(page).last()).toContainText('event number 199999');
});

test.describe('in Tokyo', () => {
  test.use({ timezoneId: 'Asia/Tokyo' });

  test('the page and its export show the same instants, with their offsets', async ({ page, server }) => {
    await server.redis.client.lpush(LIST, '{"time":"2026-01-01T23:30:00Z","message":"late"}');
    await signIn(page, server);
    await rowsOf(page).getByText('2026-01-02 08:30:00.000').click();
    await expect(page.getByRole('complementary')).toContainText('2026-01-02T08:30:00.000+09:00');
    await page.getByRole('button', { name: 'Export' }).click();
    const [download] = await Promise.all([
      page.waitForEvent('download'),
      page.getByRole('link', { name: 'CSV' }).click(),
    ]);
    expect(readFileSync(await download.path(), 'utf8')).toContain('2026-01-01T23:30:00.000Z');
    await page.getByRole('button', { name: 'UTC' }).click();
    await expect(rowsOf(page)).toContainText('2026-01-01 23:30:00.000');
  });
});
