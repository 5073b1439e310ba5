import { statSync } from 'node:fs';
import { hostname } from 'node:os';
import type { Command } from 'commander';
import type { Reading, ReadingFlags } from '../../agent/files/event-source';
import { say } from '../../agent/flags';
import { withReadingFlags } from '../../agent/ship-command';
import { printRows } from './output';

async function parse(path: string, flags: ReadingFlags): Promise<void> {
  const { readPipe } = await import('../../agent/files/pipe');
  if (path !== '-' && statSync(path, { throwIfNoEntry: false })?.isDirectory() !== false)
    throw new Error(`There is no file ${path}.`);
  let rows = '';
  const print = (): Promise<void> => {
    const bytes = Buffer.from(rows);
    rows = '';
    return printRows(bytes, true);
  };
  const onEvent: Reading['onEvent'] = (_kind, encoded, first) => {
    if (rows === '') setImmediate(print);
    rows += `{"line":${first.number},${encoded.slice(1)}\n`;
  };
  await readPipe(path, { ...flags, host: hostname(), namesFile: false, say, onEvent }, print);
  await print();
}

export function defineParse(command: Command): Command {
  return withReadingFlags(command)
    .description('print the events that ship would send, as JSON lines')
    .argument('[file]', 'a file, or - for standard input', '-')
    .action(parse);
}
