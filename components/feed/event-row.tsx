import { memo, type ReactElement } from 'react';
import { stripAnsi } from '@/lib/event/ansi';
import { formatClock } from '@/lib/event/clock';
import { summariseFields } from '@/lib/event/describe';
import type { LogEvent } from '@/lib/event/event';
import type { Level } from '@/lib/event/level';
import { EventDetail } from '../event/event-detail';
import { LEVEL_TEXT } from '../toolbar/level-style';

/** More than any screen shows of one line. Laying out the rest of a huge one would stall the page. */
const LINE_CHARS = 500;
const TINTS: Partial<Record<Level, string>> = { error: 'bg-error/6', fatal: 'bg-fatal/10' };

interface Props {
  event: LogEvent;
  expanded: boolean;
  onToggle(id: string): void;
}

export const EventRow = memo(function EventRow({ event, expanded, onToggle }: Props): ReactElement {
  const { date, clock } = formatClock(Date.parse(event.time), false, Date.now());
  const message = stripAnsi(event.message.slice(0, LINE_CHARS)).split('\n', 1)[0];
  return (
    <div data-event-id={event.id} data-level={event.level} className={TINTS[event.level]}>
      <button
        type="button"
        aria-expanded={expanded}
        onClick={() => getSelection()?.isCollapsed !== false && onToggle(event.id)}
        className="flex h-5 w-full select-text gap-3 whitespace-pre px-3 text-left hover:bg-raised"
      >
        <span className="shrink-0 text-dim">{date ? `${date} ${clock}` : clock}</span>
        <span className={`w-[5ch] shrink-0 font-medium uppercase ${LEVEL_TEXT[event.level]}`}>
          {event.level === 'unknown' ? '–' : event.level}
        </span>
        <span className="w-[12ch] shrink-0 truncate text-dim">{event.host}</span>
        <span className="w-[12ch] shrink-0 truncate text-dim">{event.service}</span>
        <span className="overflow-hidden text-ellipsis">
          {message} <span className="text-dim">{summariseFields(event.fields).pairs.slice(0, LINE_CHARS)}</span>
        </span>
      </button>
      {expanded && <EventDetail event={event} />}
    </div>
  );
});
