import { defineConfig } from '@playwright/test';
import { LAUNCH_OPTIONS } from './scripts/programs.mjs';

export default defineConfig({
  testDir: 'tests/browser',
  testMatch: '*.spec.ts',
  globalSetup: './tests/support/global-setup.ts',
  workers: 1,
  timeout: 90_000,
  expect: { timeout: 15_000 },
  reporter: 'list',
  use: { launchOptions: LAUNCH_OPTIONS },
});
