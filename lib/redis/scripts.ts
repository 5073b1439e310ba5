import type { RedisOptions } from 'ioredis';
import beat from './lua/beat.lua';
import claim from './lua/claim.lua';
import keys from './lua/keys.lua';
import list from './lua/list.lua';
import mark from './lua/mark.lua';
import probe from './lua/probe.lua';
import push from './lua/push.lua';
import retention from './lua/retention.lua';
import stream from './lua/stream.lua';
import tail from './lua/tail.lua';

export type StreamEntry = [id: Buffer, fields: Buffer[]];
export type ProbeReply = [
  epoch: Buffer,
  events: number,
  lastId: Buffer,
  firstPosition?: number,
  oldest?: StreamEntry[],
];

export type Argument = string | number | Buffer;

/** The scripts as ioredis exposes them. Each file in `lua/` states its keys, arguments and reply. */
export interface ScriptCommands {
  redtailPush(...keysAndArguments: Argument[]): Promise<number>;
  redtailBeat(...keysAndArguments: Argument[]): Promise<null>;
  redtailClaim(...keysAndArguments: Argument[]): Promise<[firstNumber: number, note: string]>;
  redtailTail(...keysAndArguments: Argument[]): Promise<[copied: number, unread: number]>;
  redtailProbeBuffer(...keysAndArguments: Argument[]): Promise<ProbeReply>;
}

/** Comments are left out: a script's text is sent again on every new connection. */
function compose(shebang: string, ...parts: string[]): string {
  return [shebang, keys, retention, stream, ...parts].join('\n').replace(/^\s*--.*\n/gm, '');
}

// With a shebang, a full Redis refuses a script before it has written anything. The admin app's
// scripts run regardless, since they are what frees memory.
const WHEN_FULL_TOO = '#!lua flags=allow-oom';

export const SCRIPTS = {
  redtailPush: { numberOfKeys: 4, lua: compose('#!lua', list, mark, push) },
  redtailBeat: { numberOfKeys: 1, lua: beat },
  redtailClaim: { numberOfKeys: 4, lua: compose(WHEN_FULL_TOO, mark, claim) },
  redtailTail: { numberOfKeys: 3, lua: compose(WHEN_FULL_TOO, list, tail) },
  redtailProbe: { numberOfKeys: 3, lua: compose(WHEN_FULL_TOO, probe) },
} satisfies RedisOptions['scripts'];
