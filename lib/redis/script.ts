import type { Connection } from './connection';
import keys from './lua/keys.lua';

export type Argument = string | number | Buffer;

// With a shebang, a full Redis refuses a script before it has written anything. The admin app's scripts
// run regardless, since they are what frees memory or tells someone.
const SHEBANGS = { producer: '#!lua', admin: '#!lua flags=allow-oom' };

let count = 0;

/** A Lua script. Each file states its keys, arguments and reply. `Reply` has Buffers where Redis gives text. */
export class Script<Reply> {
  readonly source: string;
  readonly #name: string = `redtail${count++}`;

  constructor(runBy: keyof typeof SHEBANGS, ...parts: string[]) {
    // Comments are left out: a script's text is sent again on every new connection.
    this.source = [SHEBANGS[runBy], keys, ...parts].join('\n').replace(/^\s*--.*\n/gm, '');
  }

  run(redis: Connection, keyNames: readonly string[], args: readonly Argument[] = []): Promise<Reply> {
    if (!(this.#name in redis)) redis.defineCommand(this.#name, { lua: this.source });
    const command = Reflect.get(redis, `${this.#name}Buffer`) as (...all: unknown[]) => Promise<Reply>;
    return command.call(redis, keyNames.length, keyNames, args);
  }
}
