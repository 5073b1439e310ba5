// Prints events. Nothing in a log's text reaches the terminal as a control sequence.

import { printable, stripAnsi } from '../event/ansi';
import { formatClock } from '../event/clock';
import { describeGap, summariseFields } from '../event/describe';
import { type FeedRecord, isGap } from '../event/event';
import type { Level } from '../event/level';
import { parseRecord } from '../event/record';

const DIM = '2';
const LEVEL_STYLES: Record<Level, string> = {
  trace: DIM,
  debug: DIM,
  info: '36',
  warn: '33',
  error: '31',
  fatal: '1;97;41',
  unknown: DIM,
};
/** DEL, and the first bytes of the other characters that JSON leaves as they are and `printable` does not. */
const SUSPECT_BYTES = [0x7f, 0xc2, 0xe2];

function formatRecord(record: FeedRecord, colour: boolean): string {
  const safe = (text: string): string => printable(stripAnsi(text).replaceAll('\r\n', '\n'));
  const oneLine = (text: string): string => safe(text).replaceAll('\n', '\\n');
  const paint = (style: string, text: string): string => (colour && text ? `\x1b[${style}m${text}\x1b[0m` : text);
  if (isGap(record)) return paint('1;35', `--- ${oneLine(describeGap(record))} ---`);

  const { date, clock } = formatClock(Date.parse(record.time), false, Date.now());
  const [first = '', ...more] = safe(record.message).split('\n');
  const { pairs, stacks } = summariseFields(record.fields);
  const line = [
    paint(DIM, date ? `${date} ${clock}` : clock),
    paint(LEVEL_STYLES[record.level], (record.level === 'unknown' ? '-' : record.level.toUpperCase()).padEnd(5)),
    paint(DIM, oneLine([record.host, record.service].filter(Boolean).join(' '))),
    first,
    paint(DIM, oneLine(pairs)),
    paint(DIM, record.truncated ? `(cut from ${record.truncated.originalBytes} bytes)` : ''),
  ];
  // Indented, so that a line inside a message cannot pass for an event.
  const below = [...more, ...stacks.flatMap((stack) => safe(stack).split('\n'))].map((text) => `\n    ${text}`);
  return line.filter(Boolean).join(' ') + below.join('');
}

/** Writes JSON lines to standard output, as they are or for people. Resolves once they are out. */
export function printRows(rows: Buffer, json: boolean): Promise<void> {
  const { stdout } = process;
  let output: Buffer | string = rows;
  if (!json) {
    const colour = stdout.isTTY === true && stdout.hasColors();
    output = rows
      .toString()
      .split('\n')
      .slice(0, -1)
      .map((line) => `${formatRecord(parseRecord(line), colour)}\n`)
      .join('');
  } else if (SUSPECT_BYTES.some((byte) => rows.includes(byte))) {
    output = printable(rows.toString());
  }
  return new Promise((resolve) => stdout.write(output, () => resolve()));
}
