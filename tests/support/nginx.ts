import { writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { onPath } from '../../scripts/programs.mjs';
import { defer } from './cleanup';
import { Child } from './process';

/** A real nginx with all its files in `folder`. `http` is the inside of its http block. */
export function startNginx(folder: string, http: string): Child {
  const temporary = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map(
    (kind) => `${kind}_temp_path ${folder}/${kind};`,
  );
  const user = process.getuid?.() === 0 ? `user ${userInfo().username};` : '';
  const path = join(folder, 'nginx.conf');
  writeFileSync(
    path,
    `${user} daemon off; pid ${folder}/nginx.pid; events {} http { access_log off; ${temporary.join(' ')} ${http} }`,
  );
  const nginx = new Child(onPath('nginx') ?? 'nginx', ['-p', folder, '-e', 'stderr', '-c', path]);
  defer(() => nginx.kill('SIGTERM'));
  return nginx;
}
