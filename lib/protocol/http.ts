import type { FeedRecord } from '../event/event';

export const MAX_PAGE_EVENTS = 10_000;

/** With `format=ndjson`, this header holds `next`. */
export const NEXT_HEADER = 'Redtail-Next';

/** The agent's npm package, which the server hands to anyone under this name. */
export const AGENT_PACKAGE = 'redtail-agent.tgz';

export interface EventsPage {
  /** Newest first. */
  events: FeedRecord[];
  next: string | null;
}

export interface ListPage {
  entries: string[];
  total: number;
}

/** What a producer needs to reach this server's log. */
export interface Setup {
  /** With its password only when it is the private Redis. */
  redis: string;
  key: string;
  syslogPort?: number;
  /** How to run `redtail` on the server's machine. */
  command: string[];
}

export interface ErrorBody {
  error: { message: string; position?: number };
}
