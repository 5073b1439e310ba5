import { type ReactElement, useState } from 'react';
import { baseUrl, postApi, useApi, withParameters } from '@/lib/client/api';
import { fieldIs } from '@/lib/client/query-edit';
import { useAction } from '@/lib/client/use-action';
import { showQuery } from '@/lib/client/view';
import { isGap } from '@/lib/event/event';
import { FIRST_ID } from '@/lib/event/id';
import type { EventsPage, Setup } from '@/lib/protocol/http';
import { printQuery } from '@/lib/query/print';
import { Notice } from '../shell/notice';
import { Failure } from '../shell/screen-bar';
import { Scroller } from '../shell/scroller';
import { installAgent, NEED_AGENT, RECIPES } from './recipes';
import { Snippet } from './snippet';

const REFRESH_MS = 500;
const PLACEHOLDER = 'YOUR_TOKEN';

/** Waits for an event from `service` that comes after this was first shown. */
function Arrival({ service }: { service: string }): ReactElement {
  const q = printQuery(fieldIs('service', service));
  const newest = useApi<EventsPage>('api/events?limit=1').value;
  const after = newest && (newest.events[0]?.id ?? FIRST_ID);
  const { value } = useApi<EventsPage>(after && withParameters('api/events', { q, after, limit: 20 }), REFRESH_MS);
  const event = value?.events.findLast((record) => !isGap(record));
  return (
    <div aria-live="polite" className="flex min-h-11 items-center gap-3 rounded border px-3 py-2">
      <span className={`size-2 shrink-0 rounded-full ${event ? 'bg-good' : 'bg-dim'}`} />
      <p className="min-w-0 grow truncate">
        {event && !isGap(event)
          ? `It works. The first event was: ${event.message.slice(0, 200)}`
          : `Waiting for the first event from ${service}…`}
      </p>
      {event && (
        <button type="button" className="primary-button" onClick={() => showQuery(q)}>
          See it in the feed
        </button>
      )}
    </div>
  );
}

export function AddSourceScreen(): ReactElement {
  const { value: setup, error } = useApi<Setup>('api/setup');
  const [name, setName] = useState('my-app');
  const [kind, setKind] = useState('curl');
  const [token, setToken] = useState(PLACEHOLDER);
  const action = useAction();
  if (!setup) return <Notice title={error ? 'This screen cannot be shown' : 'Loading…'}>{error}</Notice>;
  const service = name || 'my-app';
  const code = RECIPES[kind]?.({ ...setup, url: baseUrl(), token, service }) ?? '';
  const makeToken = (): Promise<void> =>
    postApi<{ token: string }>('api/tokens', { name: service, role: 'ingest' }).then((made) => setToken(made.token));
  return (
    <Scroller label="Add a source">
      <div className="mx-auto grid w-full max-w-3xl grid-cols-1 gap-4 p-4 sm:p-6">
        <h2 className="font-semibold text-base">Add a source</h2>
        <label className="grid max-w-xs gap-1">
          Name of the service
          <input
            className="field font-mono text-log"
            value={name}
            onChange={(event) => setName(event.target.value.replace(/^[^a-z\d]+|[^\w.-]/gi, '').slice(0, 64))}
          />
        </label>
        <fieldset className="flex flex-wrap gap-1.5">
          <legend className="mb-1">How it logs</legend>
          {Object.keys(RECIPES).map((one) => (
            <button key={one} type="button" className="button" aria-pressed={one === kind} onClick={() => setKind(one)}>
              {one}
            </button>
          ))}
        </fieldset>
        {code.includes(PLACEHOLDER) && (
          <p className="flex flex-wrap items-center gap-3 text-dim">
            <button
              type="button"
              className="primary-button"
              disabled={action.isBusy}
              onClick={() => action.run(makeToken)}
            >
              Make a token for it
            </button>
            It can only send events, and is shown only now.
          </p>
        )}
        <Failure message={action.error} />
        {NEED_AGENT.includes(kind) && <Snippet title="Install the agent" code={installAgent(baseUrl())} />}
        <Snippet title={kind} code={code} />
        {code.includes('PASSWORD') && <p className="text-dim">Put your Redis password in place of PASSWORD.</p>}
        <Arrival key={service} service={service} />
      </div>
    </Scroller>
  );
}
