import { useVirtualizer, type Virtualizer } from '@tanstack/react-virtual';
import { type RefObject, useCallback, useEffect, useLayoutEffect, useRef } from 'react';
import type { FeedStore } from '@/lib/client/feed-store';
import type { Row } from '@/lib/client/row';

export const ROW_PX = 20;
const AT_END_PX = 4;
const LOAD_WITHIN_PX = 1200;

export interface FeedScroll {
  scroller: RefObject<HTMLDivElement | null>;
  virtualizer: Virtualizer<HTMLDivElement, HTMLDivElement>;
  /** The rows to draw are `start…end`. */
  start: number;
  end: number;
  /** Where the first of them goes. Undefined while following, when they hang from the bottom. */
  topPx: number | undefined;
  onScroll(): void;
}

/** Keeps the newest row in view while following; otherwise holds the position and loads rows on demand. */
export function useFeedScroll(store: FeedStore, rows: readonly Row[], following: boolean): FeedScroll {
  const scroller = useRef<HTMLDivElement>(null);
  const lastTop = useRef(0);
  const virtualizer = useVirtualizer<HTMLDivElement, HTMLDivElement>({
    count: rows.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_PX,
    getItemKey: useCallback((index: number) => rows[index]?.key ?? index, [rows]),
    anchorTo: following ? 'start' : 'end',
    scrollEndThreshold: -1,
    overscan: 12,
    useFlushSync: false,
  });
  const totalPx = virtualizer.getTotalSize();
  const viewPx = virtualizer.scrollRect?.height ?? 0;

  useLayoutEffect(() => {
    const element = scroller.current;
    if (!following || !element) return;
    element.scrollTop = element.scrollHeight;
    lastTop.current = element.scrollTop;
  }, [following, totalPx, viewPx]);

  // The virtualizer remembers each height that it has measured, and a live feed has no last row.
  useEffect(() => {
    if (following && virtualizer.itemSizeCache.size > 0) virtualizer.measure();
  }, [following, virtualizer]);

  function onScroll(): void {
    const element = scroller.current as HTMLDivElement;
    const movedPx = element.scrollTop - lastTop.current;
    const belowPx = element.scrollHeight - element.scrollTop - element.clientHeight;
    lastTop.current = element.scrollTop;
    if (movedPx < 0 && belowPx > AT_END_PX) store.pause();
    if (movedPx < 0 && element.scrollTop < LOAD_WITHIN_PX) void store.loadOlder();
    if (movedPx > 0 && belowPx <= AT_END_PX) void store.loadNewer();
  }

  // The virtualizer learns of a scroll one frame late, which at live speed would show as blank rows.
  if (following) {
    const start = Math.max(rows.length - Math.ceil(viewPx / ROW_PX) - 1, 0);
    return { scroller, virtualizer, start, end: rows.length, topPx: undefined, onScroll };
  }
  const items = virtualizer.getVirtualItems();
  return {
    scroller,
    virtualizer,
    start: items[0]?.index ?? 0,
    end: (items.at(-1)?.index ?? -1) + 1,
    topPx: items[0]?.start ?? 0,
    onScroll,
  };
}
