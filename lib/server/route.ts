import type { IncomingMessage, ServerResponse } from 'node:http';
import { sendJson } from './reply';

export interface Call {
  request: IncomingMessage;
  response: ServerResponse;
  /** Those left empty are absent. */
  parameters: Record<string, string>;
  /** Aborts when the client goes away. */
  signal: AbortSignal;
}

export interface Route {
  /** Whether it answers without a token. */
  open?: boolean;
  handle(call: Call): Promise<void> | void;
}

/** Keyed by `METHOD /path`. */
export type Routes = Record<string, Route>;

/** A route that answers with what `read` gives. */
export function jsonRoute(read: (call: Call) => unknown): Route {
  return { handle: async (call) => sendJson(call.response, 200, await read(call)) };
}
