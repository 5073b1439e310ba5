// Fifty different queries of every kind, each with its meaning written out apart from Redtail's own matcher.
import { PATHS, type SampleEvent, WORDS } from './events';

export interface SampleQuery {
  text: string;
  matches(event: SampleEvent): boolean;
}

export const EVERYTHING: SampleQuery = { text: '', matches: () => true };

function field({ fields }: SampleEvent, name: string): number {
  return Number(name === 'user.id' ? (fields.user as { id: number } | undefined)?.id : fields[name]);
}

function five(make: (n: number) => SampleQuery): SampleQuery[] {
  return [0, 1, 2, 3, 4].map(make);
}

/** For the `usual` mix. */
export const DIFFERENT_QUERIES: SampleQuery[] = [
  ...five((n) => ({ text: `${WORDS[n + 7]}`, matches: ({ message }) => message.includes(`${WORDS[n + 7]}`) })),
  ...five((n) => ({ text: `"GET ${PATHS[n]}1"`, matches: ({ message }) => message.includes(`GET ${PATHS[n]}1`) })),
  ...five((n) => ({
    text: `level>=warn ${WORDS[n + 2]}`,
    matches: ({ level, message }) => level === 'warn' && message.includes(`${WORDS[n + 2]}`),
  })),
  ...five((n) => ({
    text: `level:error 10.0.${n}.`,
    matches: ({ level, message }) => level === 'error' && message.includes(`10.0.${n}.`),
  })),
  ...five((n) => ({
    text: `durationMs>${350 + 10 * n}`,
    matches: (event) => field(event, 'durationMs') > 350 + 10 * n,
  })),
  ...five((n) => ({
    text: `user.id:${n + 1}0*`,
    matches: (event) => `${field(event, 'user.id')}`.startsWith(`${n + 1}0`),
  })),
  ...five((n) => ({
    text: `service:shop orderId<${(n + 1) * 10_000}`,
    matches: (event) => field(event, 'orderId') < (n + 1) * 10_000,
  })),
  ...five((n) => ({
    text: `/slow (${WORDS[n]}|${WORDS[n + 5]}) took/`,
    matches: ({ message }) => new RegExp(`slow (${WORDS[n]}|${WORDS[n + 5]}) took`).test(message),
  })),
  ...five((n) => ({
    text: `miss -${WORDS[n + 7]}`,
    matches: ({ message }) => message.includes('miss') && !message.includes(`${WORDS[n + 7]}`),
  })),
  ...five((n) => ({
    text: `econnrefused OR status>=${500 + n}`,
    matches: ({ message }) => message.includes('ECONNREFUSED'),
  })),
];
