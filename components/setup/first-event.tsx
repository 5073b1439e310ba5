import { type ReactElement, use } from 'react';
import { navigate } from '@/lib/client/address';
import { baseUrl, useApi } from '@/lib/client/api';
import { IsAdmin } from '@/lib/client/role';
import type { Setup } from '@/lib/protocol/http';
import { Notice } from '../shell/notice';
import { installAgent, shellWord } from './recipes';
import { Snippet } from './snippet';

export function FirstEvent(): ReactElement {
  const isAdmin = use(IsAdmin);
  const { value: setup, error } = useApi<Setup>(isAdmin ? 'api/setup' : undefined);
  if (!isAdmin) return <Notice title="No events yet">Ask an admin to add a source.</Notice>;
  if (!setup) return <Notice title="No events yet">{error && `${error} Reload the page to try again.`}</Notice>;
  const redis = shellWord(setup.redis);
  const key = shellWord(setup.key);
  return (
    <Notice title="No events yet">
      <p className="mb-2 text-dim">
        Send one in any of these ways, and it appears here at once.
        {setup.redis.includes(':PASSWORD@') && ' Put your Redis password in place of PASSWORD.'}
      </p>
      <Snippet
        title="From a shell on the server"
        code={`echo 'ERROR my first event' | ${setup.command.map(shellWord).join(' ')} ship - --redis ${redis} --key ${key}`}
      />
      <Snippet
        title="With any Redis client"
        code={`redis-cli -u ${redis} LPUSH ${key} '{"level":"error","message":"my first event"}'`}
      />
      <Snippet
        title="From a Node.js server"
        code={[
          `// ${installAgent(baseUrl())}`,
          "import { createAgent } from 'redtail-agent';",
          '',
          `const log = createAgent({ redis: ${JSON.stringify(setup.redis)}, key: ${JSON.stringify(setup.key)} });`,
          "log.error('my first event', { orderId: 7 });",
        ].join('\n')}
      />
      <button type="button" className="button" onClick={() => navigate({ view: 'add' })}>
        More ways: files, HTTP, OpenTelemetry, syslog
      </button>
    </Notice>
  );
}
