'use client';

import type { MouseEvent, ReactElement } from 'react';
import { addressWith, navigate, useAddress } from '@/lib/client/address';
import { useFeedStore } from '@/lib/client/use-feed';
import { useIsBrowser } from '@/lib/client/use-is-browser';
import { FeedScreen } from '../feed/feed-screen';
import { ListScreen } from '../list/list-screen';
import { ConnectionAdvice, ConnectionStatus } from './connection-status';
import { Logo } from './logo';

const SCREENS: [view: string, label: string][] = [
  ['', 'Feed'],
  ['list', 'Redis list'],
];

function ScreenLink({ view, label, current }: { view: string; label: string; current: boolean }): ReactElement {
  function open(event: MouseEvent): void {
    if (event.metaKey || event.ctrlKey || event.shiftKey) return;
    event.preventDefault();
    navigate({ view });
  }
  return (
    <a
      href={addressWith({ view })}
      onClick={open}
      aria-current={current ? 'page' : undefined}
      className={`flex items-center whitespace-nowrap border-b-2 px-2.5 pt-0.5 ${current ? 'border-accent' : 'border-transparent text-dim hover:text-ink'}`}
    >
      {label}
    </a>
  );
}

function Shell(): ReactElement {
  const address = useAddress();
  const view = SCREENS.find(([name]) => name === address.get('view'))?.[0] ?? '';
  const query = address.get('q') ?? '';
  const store = useFeedStore({ query });
  return (
    <div className="flex h-dvh flex-col">
      <header className="flex h-10 shrink-0 items-center gap-3 border-b bg-panel px-3">
        <h1>
          <Logo />
        </h1>
        <nav aria-label="Screens" className="flex grow self-stretch overflow-x-auto">
          {SCREENS.map(([name, label]) => (
            <ScreenLink key={name} view={name} label={label} current={name === view} />
          ))}
        </nav>
        <ConnectionStatus store={store} />
      </header>
      <main className="flex min-h-0 grow flex-col">
        <ConnectionAdvice store={store} />
        {view === 'list' ? <ListScreen /> : <FeedScreen store={store} query={query} />}
      </main>
    </div>
  );
}

export function App(): ReactElement | null {
  return useIsBrowser() ? <Shell /> : null;
}
