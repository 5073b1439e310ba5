import type { Command } from 'commander';
import { flag, say, UsageError, wholeNumber } from '../../agent/flags';
import { printRows } from './output';
import { type RemoteFlags, resolveRemote, unreachable, withRemoteFlags } from './remote';

interface TailFlags extends RemoteFlags {
  last: number;
  json?: boolean;
}

async function tail(words: string[], flags: TailFlags): Promise<void> {
  const { url, token } = resolveRemote(flags);
  const { Subscriber } = await import('../client/subscriber');
  await new Promise<void>((_resolve, reject) => {
    let state: 'starting' | 'following' | 'interrupted' = 'starting';
    const subscriber = new Subscriber<Buffer>(url, token, {
      onFrame(_frame, rows, acknowledge) {
        if (state !== 'following') say(state === 'starting' ? `Following ${url.href}` : 'Connected again.');
        state = 'following';
        if (rows.length === 0) acknowledge();
        else void printRows(rows, flags.json === true).then(acknowledge);
      },
      onConnection(connection) {
        if (connection.state === 'refused')
          reject(new Error('The server refused the token. Give one that may read with --token.'));
        if (connection.state === 'stalled') say(connection.problem);
        if (connection.state !== 'offline') return;
        if (state === 'starting') reject(unreachable(url));
        if (state === 'following') say('The connection was lost. Reconnecting…');
        state = 'interrupted';
      },
      onRefusal: ({ message }) => reject(new UsageError(message)),
    });
    subscriber.subscribe({ query: words.join(' '), last: flags.last });
  });
}

export function defineTail(command: Command): Command {
  return withRemoteFlags(command)
    .description('follow the live feed, resuming after any interruption')
    .argument('[query...]', 'such as "level>=warn timeout"')
    .addOption(
      flag('--last <number>', 'start with this many earlier events').argParser(wholeNumber(0, 10_000_000)).default(0),
    )
    .addOption(flag('--json', 'print JSON lines'))
    .action(tail);
}
