import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseJson, printJson } from '../../lib/event/json';
import { LEVELS } from '../../lib/event/level';
import { DraftEncoder } from '../../lib/event/line';
import { kindAt, timeAt } from '../../lib/event/line-bytes';
import { readEntry } from '../../lib/formats/entry';

const SOURCE = { host: 'h', service: 's' };
const draft = fc.record({
  timeMs: fc.integer({ min: 1e11, max: 4e12 }),
  level: fc.constantFrom(...LEVELS),
  message: fc.string({ unit: 'binary', maxLength: 600, size: 'max' }),
  fields: fc.dictionary(fc.string(), fc.jsonValue({ stringUnit: 'binary' })),
});

test('any event encodes to one line of JSON within the limit, whose time and level can be read in place', () => {
  fc.assert(
    fc.property(draft, (event) => {
      const bytes = Buffer.from(new DraftEncoder(SOURCE, 1024).encode(event, 0));
      expect(bytes.length).toBeLessThanOrEqual(1024);
      expect(bytes.includes('\n')).toBe(false);
      expect(JSON.parse(bytes.toString())).toMatchObject({ time: new Date(event.timeMs).toISOString(), ...SOURCE });
      expect([timeAt(bytes, 0), LEVELS[kindAt(bytes, 0)]]).toEqual([event.timeMs, event.level]);
    }),
    { numRuns: 500 },
  );
});

test("an agent's line that is read as a plain entry comes out the same", () => {
  fc.assert(
    fc.property(draft, (event) => {
      const encoder = new DraftEncoder(SOURCE, 1024);
      const line = encoder.encode(event, 0);
      expect(JSON.parse(encoder.encode(readEntry(line, { nowMs: 0 }), 0))).toEqual(JSON.parse(line));
    }),
    { numRuns: 500 },
  );
});

test('integers keep their digits', () => {
  fc.assert(
    fc.property(fc.bigInt({ min: -(10n ** 30n), max: 10n ** 30n }), (value) => {
      const text = `{"id":${value},"text":"1,${value}","list":[${value}]}`;
      expect(printJson(parseJson(text))).toBe(text);
    }),
  );
});
