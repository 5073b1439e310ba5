import type { ReactElement } from 'react';
import type { FeedStore } from '@/lib/client/feed-store';
import { useFeed } from '@/lib/client/use-feed';
import { formatClock } from '@/lib/event/clock';
import { countOf, formatCount } from '@/lib/event/describe';
import type { GapRecord } from '@/lib/event/event';
import type { Counts } from '@/lib/protocol/socket';

function describeSpan({ levels, sinceMs, complete }: Counts): string {
  if (!complete) return 'Counting…';
  const total = countOf(
    levels.reduce((sum, count) => sum + count, 0),
    'event',
  );
  if (sinceMs === null) return total;
  const { date, clock } = formatClock(sinceMs, false, Date.now());
  return `${total} received since ${date} ${clock.slice(0, 8)}`;
}

/** A gap row is gone from the screen in an instant during a storm, so the total stays here. */
function describeLoss(counts: Counts, missed: readonly GapRecord[]): string | undefined {
  const lost = missed.reduce((sum, { gap }) => sum + (gap.count ?? 0), counts.lost);
  const unsized = counts.unsizedGaps + missed.filter(({ gap }) => gap.count === null).length;
  const parts = [lost > 0 && `${formatCount(lost)} lost`, unsized > 0 && `${countOf(unsized, 'gap')} of unknown size`];
  return parts.filter(Boolean).join(', ') || undefined;
}

export function FeedFooter({ store }: { store: FeedStore }): ReactElement {
  const counts = useFeed(store, 'counts');
  const missed = useFeed(store, 'missed');
  const following = useFeed(store, 'following');
  const loss = counts && describeLoss(counts, missed);
  return (
    <div className="flex h-8 shrink-0 items-center gap-3 border-t bg-panel px-3 text-dim tabular-nums">
      <span className="truncate">{counts && describeSpan(counts)}</span>
      {counts && (
        <span className={`whitespace-nowrap ${loss ? 'font-medium text-warn' : ''}`}>{loss ?? 'None lost'}</span>
      )}
      <button type="button" className="quiet-button ml-auto" onClick={following ? store.pause : store.follow}>
        {following ? 'Pause' : 'Resume'}
      </button>
    </div>
  );
}
