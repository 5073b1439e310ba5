import type { ReactElement } from 'react';
import { stripAnsi } from '@/lib/event/ansi';
import { valueText } from '@/lib/event/describe';
import type { LogEvent } from '@/lib/event/event';
import { flattenFields } from '@/lib/event/record';

export function EventDetail({ event }: { event: LogEvent }): ReactElement {
  const { fields, ...own } = event;
  return (
    <dl className="grid max-h-96 grid-cols-[max-content_1fr] gap-x-4 overflow-auto border-y bg-panel px-3 py-2">
      {[...flattenFields(own), ...flattenFields(fields, 'fields.')].map(([path, value]) => (
        <div key={path} className="contents">
          <dt className="text-dim">{path.replace(/^fields\./, '')}</dt>
          <dd className="wrap-anywhere whitespace-pre-wrap">{stripAnsi(valueText(value))}</dd>
        </div>
      ))}
    </dl>
  );
}
