import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { run } from './run.mjs';

/**
 * @param {string} name
 * @returns {string | undefined}
 */
export function onPath(name) {
  const folders = [...(process.env.PATH ?? '').split(delimiter), '/usr/sbin'];
  return folders.map((folder) => join(folder, name)).find((path) => existsSync(path));
}

/**
 * Undefined means Playwright's own download.
 * @returns {string | undefined}
 */
export function findChromium() {
  return process.env.CHROMIUM || ['chromium', 'chromium-browser', 'google-chrome'].map(onPath).find(Boolean);
}

/** @returns {void} */
export function ensureChromium() {
  if (findChromium()) return;
  console.error('Installing Chromium…');
  if (process.getuid?.() !== 0 || !onPath('apt-get')) return run('playwright', ['install', 'chromium']);
  const options = { env: { DEBIAN_FRONTEND: 'noninteractive' }, quiet: true };
  run('apt-get', ['update'], options);
  run('apt-get', ['install', '-y', '--no-install-recommends', 'chromium', 'fonts-dejavu-core'], options);
}

export const LAUNCH_OPTIONS = {
  executablePath: findChromium(),
  args: ['--disable-background-networking', '--disable-component-update', '--disable-gpu'],
};
