import fc from 'fast-check';
import { expect, test } from 'vitest';
import { LEVELS } from '../../lib/event/level';
import { DraftEncoder } from '../../lib/event/line';
import { linesIn, parseRecord } from '../../lib/event/record';
import { Pace } from '../../lib/live/pace';
import { pickForward } from '../../lib/live/rows';
import { Views } from '../../lib/live/views';
import { Window } from '../../lib/live/window';
import { shapeOf } from '../../lib/patterns/shape';
import { compileQuery, parseRunnable } from '../../lib/query/match';
import { randomEvent, randomQuery } from '../support/random';
import { range } from '../support/wait';

test('searching the bytes first never changes what a query finds', async () => {
  const window = new Window(2 ** 24);
  const encoder = new DraftEncoder({ host: '', service: '' });
  window.append(
    '1-0',
    Buffer.from(
      fc
        .sample(randomEvent, 300)
        .map((event) => encoder.encode(event, 0))
        .join('\n'),
    ),
  );
  const lines = range(300).map((index) => window.segments[0].line(index));
  const views = new Views(window);
  await fc.assert(
    fc.asyncProperty(randomQuery, async (query) => {
      const matches = compileQuery(parseRunnable(query));
      const expected = lines.filter((line) => {
        const event = parseRecord(line);
        // A line with a colour code in it is never ruled out by its text.
        return matches({ kind: LEVELS.indexOf(event.level), line: '\\u001b', event, shape: shapeOf(event.message) });
      });
      const { rows } = await pickForward(views.open({ query }), 0, 300, { rows: 300, bytes: 2 ** 24 }, new Pace());
      expect(linesIn(rows.bytes().toString())).toEqual(expected);
    }),
    { numRuns: 1000 },
  );
});
