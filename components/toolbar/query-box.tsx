import type { ReactElement } from 'react';
import { navigate } from '@/lib/client/address';
import type { FeedStore } from '@/lib/client/feed-store';
import { useFeed } from '@/lib/client/use-feed';

export function QueryBox({ store, query }: { store: FeedStore; query: string }): ReactElement {
  const refusal = useFeed(store, 'refusal');
  return (
    <div className="relative min-w-64 grow">
      <input
        type="search"
        aria-label="Query"
        aria-invalid={refusal !== undefined}
        placeholder="Search, or try level>=warn timeout"
        spellCheck={false}
        value={query}
        onChange={(event) => navigate({ q: event.target.value }, query ? 'replace' : 'push')}
        className="field w-full font-mono text-log aria-invalid:border-error"
      />
      {refusal && (
        <p role="alert" className="absolute top-8 z-20 rounded border bg-panel px-2 py-1 text-error">
          {refusal.message}
        </p>
      )}
    </div>
  );
}
