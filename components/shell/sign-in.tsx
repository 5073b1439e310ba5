'use client';

import type { ReactElement } from 'react';
import { useIsBrowser } from '@/lib/client/use-is-browser';
import { Logo } from './logo';

export function SignIn(): ReactElement {
  const address = new URLSearchParams(useIsBrowser() ? location.search : '');
  return (
    <main className="grid min-h-dvh place-items-center bg-panel p-4">
      <form className="grid w-full max-w-sm gap-3 rounded-lg border bg-page p-6">
        <Logo />
        <h1 className="font-semibold text-lg">Sign in</h1>
        <p className="text-dim">
          Open the link that the server printed when it started, or paste its token. A generated token is in the file{' '}
          <code>token</code> in the data folder.
        </p>
        {/* A shared link still leads to its view after signing in. */}
        {[...address].map(
          ([name, value]) => name !== 'token' && <input key={name} type="hidden" name={name} value={value} />,
        )}
        <label className="grid gap-1">
          Token
          <input
            name="token"
            type="password"
            required
            autoComplete="current-password"
            className="field h-9 font-mono"
          />
        </label>
        {address.has('token') && (
          <p role="alert" className="text-error">
            That token is not right.
          </p>
        )}
        <button type="submit" className="h-9 rounded bg-accent font-medium text-page">
          Sign in
        </button>
      </form>
    </main>
  );
}
