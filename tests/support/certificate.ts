import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { tempDir } from './cleanup';

/** Self-signed, for 127.0.0.1. */
export function makeCertificate(): { cert: string; key: string } {
  const folder = tempDir();
  const [cert, key] = [join(folder, 'cert.pem'), join(folder, 'key.pem')];
  const subject = ['-subj', '/CN=redtail-test', '-addext', 'subjectAltName=IP:127.0.0.1'];
  execFileSync(
    'openssl',
    ['req', '-x509', '-newkey', 'rsa:2048', '-nodes', '-days', '2', ...subject, '-keyout', key, '-out', cert],
    { stdio: 'ignore' },
  );
  return { cert, key };
}
