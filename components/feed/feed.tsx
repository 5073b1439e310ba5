import { type ReactElement, useCallback, useState } from 'react';
import { navigate } from '@/lib/client/address';
import type { FeedStore } from '@/lib/client/feed-store';
import { useFeed } from '@/lib/client/use-feed';
import { countOf } from '@/lib/event/describe';
import { isGap } from '@/lib/event/event';
import { FirstEvent } from '../setup/first-event';
import { Notice } from '../shell/notice';
import { EventRow } from './event-row';
import { GapRow } from './gap-row';
import { useFeedScroll } from './use-feed-scroll';

function NoRows({ store, filtered }: { store: FeedStore; filtered: boolean }): ReactElement {
  const loaded = useFeed(store, 'loaded');
  const refusal = useFeed(store, 'refusal');
  if (!loaded && !refusal) return <Notice title="Loading…" />;
  if (!filtered) return <FirstEvent />;
  return (
    <Notice title={loaded ? 'Nothing matches yet' : 'The query cannot run'}>
      <p className="text-dim">
        {loaded ? 'New matches will appear here as they arrive.' : 'Correct it above, or clear it.'}
      </p>
      <button type="button" className="button" onClick={() => navigate({ q: '' })}>
        Clear the query
      </button>
    </Notice>
  );
}

function BackToLive({ store }: { store: FeedStore }): ReactElement {
  const newer = useFeed(store, 'newer');
  return (
    <button
      type="button"
      onClick={store.follow}
      className="absolute bottom-3 left-1/2 h-8 -translate-x-1/2 whitespace-nowrap rounded-full bg-accent px-4 font-medium text-page tabular-nums shadow-lg"
    >
      ↓ {newer > 0 ? countOf(newer, 'new row') : 'Back to live'}
    </button>
  );
}

export function Feed({ store, filtered }: { store: FeedStore; filtered: boolean }): ReactElement {
  const rows = useFeed(store, 'rows');
  const following = useFeed(store, 'following');
  const [expandedId, setExpandedId] = useState<string>();
  const toggle = useCallback(
    (id: string) => {
      store.pause();
      setExpandedId((current) => (current === id ? undefined : id));
    },
    [store],
  );
  const { scroller, virtualizer, start, end, topPx, onScroll } = useFeedScroll(store, rows, following);
  return (
    <div className="relative min-h-0 grow">
      <div
        ref={scroller}
        role="log"
        aria-label="Events"
        aria-live="off"
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard has to reach it
        tabIndex={0}
        onScroll={onScroll}
        onWheel={(event) => event.deltaY < 0 && event.currentTarget.scrollTop > 0 && store.pause()}
        onPointerDown={store.pause}
        className="absolute inset-0 flex flex-col overflow-y-scroll font-mono text-log [overflow-anchor:none]"
      >
        {rows.length === 0 && <NoRows store={store} filtered={filtered} />}
        <div className="relative shrink-0" style={{ height: virtualizer.getTotalSize() }}>
          <div className="absolute inset-x-0" style={topPx === undefined ? { bottom: 0 } : { top: topPx }}>
            {rows.slice(start, end).map(({ key, record }, offset) => (
              <div key={key} data-index={start + offset} ref={following ? undefined : virtualizer.measureElement}>
                {isGap(record) ? (
                  <GapRow record={record} />
                ) : (
                  <EventRow event={record} expanded={!following && key === expandedId} onToggle={toggle} />
                )}
              </div>
            ))}
          </div>
        </div>
      </div>
      {!following && <BackToLive store={store} />}
    </div>
  );
}
