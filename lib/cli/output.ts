// Prints events. Nothing in a log's text reaches the terminal as a control sequence.

import { printable } from '../event/ansi';
import { formatClock } from '../event/clock';
import { linesIn, parseRecord } from '../event/record';
import { formatRecord } from '../event/text';

/** DEL, and the first bytes of the other characters that JSON leaves as they are and `printable` does not. */
const SUSPECT_BYTES = [0x7f, 0xc2, 0xe2];

function localTime(time: string): string {
  const { date, clock } = formatClock(Date.parse(time), false, Date.now());
  return date ? `${date} ${clock}` : clock;
}

/** Writes JSON lines to standard output, as they are or for people. Resolves once they are out. */
export function printRows(rows: Buffer, json: boolean): Promise<void> {
  const { stdout } = process;
  let output: Buffer | string = rows;
  if (!json) {
    const colour = stdout.isTTY === true && stdout.hasColors();
    output = linesIn(rows.toString())
      .map((line) => `${formatRecord(parseRecord(line), colour, localTime)}\n`)
      .join('');
  } else if (SUSPECT_BYTES.some((byte) => rows.includes(byte))) {
    output = printable(rows.toString());
  }
  return new Promise((resolve) => stdout.write(output, () => resolve()));
}
