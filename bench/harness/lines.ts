// The sample events as lines of the formats that people ship.

import { Chance, PATHS, type SampleEvent, sampleEvents } from './events';

const AGENTS = [
  'Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0',
  'Mozilla/5.0 (iPhone; CPU iPhone OS 19_0 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Mobile/15E148',
  'curl/8.9.1',
];

type Format = (event: SampleEvent, time: Date, chance: Chance) => string;

export const FORMATS = {
  'access log': (_event, time, chance) => {
    const [, day, month, year, clock] = time.toUTCString().split(' ');
    const request = `GET ${chance.of(PATHS)}${chance.below(5000)}${chance.below(4) ? '' : `?page=${chance.below(9)}`} HTTP/1.1`;
    const outcome = `${chance.of([200, 200, 200, 304, 404, 502])} ${chance.below(90_000)} "https://shop.example/" "${chance.of(AGENTS)}"`;
    return `10.1.${chance.below(256)}.${chance.below(256)} - - [${day}/${month}/${year}:${clock} +0000] "${request}" ${outcome}`;
  },
  JSON: ({ level, message, fields }, time) =>
    JSON.stringify({ level, time, pid: 12, hostname: 'web-01', ...fields, msg: message }),
  logfmt: ({ level, message }, time, chance) =>
    `ts=${time.toISOString()} level=${level} msg="${message}" caller=main.go:${chance.below(400)}`,
  'application text': ({ level, message }, time, chance) =>
    `${time.toISOString().replace('T', ' ').slice(0, -1)} ${level.toUpperCase()} [worker-${chance.below(16)}] com.shop.Orders - ${message}`,
  syslog: ({ message }, time, chance) =>
    `<${128 + chance.below(8)}>1 ${time.toISOString()} web-0${chance.below(9)} shop 12 - - ${message}`,
} satisfies Record<string, Format>;

/** Each with its line break, a millisecond apart. */
export function sampleLines(format: keyof typeof FORMATS, count: number): string[] {
  const chance = new Chance(2);
  const startMs = Date.now() - count;
  return sampleEvents('usual', count).map((event, n) => `${FORMATS[format](event, new Date(startMs + n), chance)}\n`);
}
