import { chromium, type Page } from '@playwright/test';
import { LAUNCH_OPTIONS } from '../../scripts/programs.mjs';
import type { Trial } from './processes';
import type { Target } from './targets';

export async function newPage(trial: Trial): Promise<Page> {
  const browser = await chromium.launch(LAUNCH_OPTIONS);
  trial.defer(() => browser.close());
  return browser.newPage({ viewport: { width: 1400, height: 800 } });
}

export function addressOf(target: Target): string {
  return target.name === 'frontail' ? target.url : `${target.url}/?token=${target.token}`;
}
