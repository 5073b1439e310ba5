import type { ReactElement } from 'react';
import type { FeedStore } from '@/lib/client/feed-store';
import { LevelToggles } from '../toolbar/level-toggles';
import { QueryBox } from '../toolbar/query-box';
import { Feed } from './feed';
import { FeedFooter } from './feed-footer';

export function FeedScreen({ store, query }: { store: FeedStore; query: string }): ReactElement {
  return (
    <>
      <div className="flex flex-wrap gap-2 border-b px-3 py-2">
        <QueryBox store={store} query={query} />
        <LevelToggles store={store} query={query} />
      </div>
      <Feed store={store} filtered={query.trim() !== ''} />
      <FeedFooter store={store} />
    </>
  );
}
