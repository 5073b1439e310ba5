import { EventSource } from '../../agent/files/event-source';
import { parseJson } from '../../lib/event/json';

/** The events in `pieces` of one input, as the shipper makes them, with zoneless times in UTC. */
export function eventsOf(pieces, flags = {}) {
  const events = [];
  const source = new EventSource('-', 0, {
    host: 'here',
    timezone: 'UTC',
    maxEventBytes: 256 * 1024,
    namesFile: false,
    say: () => {},
    onEvent: (_kind, encoded, first) => events.push({ line: first.number, ...parseJson(encoded) }),
    ...flags,
  });
  for (const piece of [pieces].flat()) source.push(Buffer.from(piece));
  source.end();
  return events;
}
