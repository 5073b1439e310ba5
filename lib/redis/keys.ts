export const DEFAULT_KEY = 'redtail:logs';
export const DEFAULT_LIST_LENGTH = 1000;

/** Every key of one log. They share a cluster slot, so one script can change them together. */
export interface Keys {
  list: string;
  stream: string;
  /** A hash: the list's cursor and the stream's running count. */
  state: string;
  /** A sorted set: each source that has an agent, by the time of its last heartbeat. */
  agents: string;
  /** A feature's own key. The manual's page on stored formats lists them. */
  own(suffix: string): string;
  /** The newest batch accepted from one sender. */
  sender(id: string): string;
}

export function keysOf(name: string): Keys {
  if (name === '' || /[{}]/.test(name)) throw new Error('The key must have a name, with no { or } in it.');
  return {
    list: name,
    stream: `{${name}}:stream`,
    state: `{${name}}:state`,
    agents: `{${name}}:agents`,
    own: (suffix) => `{${name}}:${suffix}`,
    sender: (id) => `{${name}}:sender:${id}`,
  };
}
