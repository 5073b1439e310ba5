import { createHash, createHmac, timingSafeEqual } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { parse, serialize } from 'cookie';

const COOKIE_SECONDS = 30 * 24 * 3600;

function same(a: string, b: string): boolean {
  const digest = (text: string): Buffer => createHash('sha256').update(text).digest();
  return timingSafeEqual(digest(a), digest(b));
}

/** Who may see the log: whoever has the token, or the cookie that it earns. */
export class Access {
  readonly #session: string;
  /** Browsers share cookies between ports, so two servers on one machine need two names. */
  readonly #cookieName: string;

  constructor(private readonly token: string) {
    const derive = (purpose: string): string => createHmac('sha256', token).update(purpose).digest('hex');
    this.#session = derive('session');
    this.#cookieName = `redtail-${derive('name').slice(0, 6)}`;
  }

  isToken(candidate: unknown): boolean {
    return typeof candidate === 'string' && same(candidate, this.token);
  }

  allows(headers: IncomingHttpHeaders): boolean {
    const bearer = /^Bearer +(.+)$/i.exec(headers.authorization ?? '')?.[1];
    return this.isToken(bearer) || same(parse(headers.cookie ?? '')[this.#cookieName] ?? '', this.#session);
  }

  signInCookie(secure: boolean): string {
    return serialize(this.#cookieName, this.#session, {
      httpOnly: true,
      sameSite: 'lax',
      path: '/',
      secure,
      maxAge: COOKIE_SECONDS,
    });
  }
}
