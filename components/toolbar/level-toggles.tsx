import type { ReactElement } from 'react';
import { navigate } from '@/lib/client/address';
import type { FeedStore } from '@/lib/client/feed-store';
import { chosenLevels, toggleLevel, tryParse } from '@/lib/client/query-edit';
import { useFeed } from '@/lib/client/use-feed';
import { formatCount } from '@/lib/event/describe';
import { LEVELS } from '@/lib/event/level';
import { EVERYTHING } from '@/lib/query/tree';
import { LEVEL_TEXT } from './level-style';

export function LevelToggles({ store, query }: { store: FeedStore; query: string }): ReactElement {
  const counts = useFeed(store, 'counts');
  const parsed = tryParse(query) ?? EVERYTHING;
  const chosen = chosenLevels(parsed);
  return (
    <fieldset aria-label="Severity" className="flex min-w-0 gap-1 overflow-x-auto">
      {LEVELS.map((level, kind) => (
        <button
          key={level}
          type="button"
          aria-pressed={chosen.includes(level)}
          onClick={() => navigate({ q: toggleLevel(parsed, level) })}
          className="button px-2"
        >
          <span className={`font-medium ${LEVEL_TEXT[level]}`}>{level}</span>{' '}
          {/* Room for a full window's count, so that no button moves as the numbers grow. */}
          <span className="min-w-[7ch] text-right font-mono text-dim text-log">
            {formatCount(counts?.levels[kind] ?? 0)}
          </span>
        </button>
      ))}
    </fieldset>
  );
}
