// Finds the format of a line and reads it. Whatever is not understood stays in the message.

import { stripAnsi } from '../event/ansi';
import type { Draft, Fields } from '../event/event';
import { parseJson } from '../event/json';
import { readAccess, readColumns } from './access';
import type { Context, Reading } from './context';
import { type Envelope, readCri, readDocker, readSyslog, unwrap } from './envelope';
import { readHeader } from './header';
import { parseLogfmt } from './logfmt';
import { readStructured } from './structured';
import { timeOfValue } from './time';

const STRING_OR_NON_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"?|NaN|-?Infinity/g;
const RAILS_REQUEST = /^Started [A-Z]+ ".*" for \S+ at (.+)$/;

export function parseObject(text: string, isMended: boolean = false): Fields | undefined {
  if (!/^\s*\{\s*["}]/.test(text)) return undefined;
  try {
    return parseJson(text) as Fields;
  } catch {
    // Python writes NaN and Infinity as they are, and a line out of an array has a comma after it.
    const mended = text
      .replace(/,\s*$/, '')
      .replace(STRING_OR_NON_NUMBER, (token) => (token.startsWith('"') ? token : `"${token}"`));
    return mended.length === text.length || isMended ? undefined : parseObject(mended, true);
  }
}

function record(draft: Draft | undefined): Reading | undefined {
  return draft && { opening: 'record', draft };
}

function readPlain(line: string, context: Context): Reading {
  if (line.startsWith('#Fields: ')) context.columns = line.trim().split(/\s+/).slice(1);
  if (/^#(?:Software|Version|Date|Fields): /.test(line))
    return { opening: 'record', draft: { level: 'unknown', message: line } };
  const pairs = parseLogfmt(line);
  if (pairs) return { opening: 'record', draft: readStructured(pairs, context) };
  const row = record((context.columns && readColumns(line, context.columns, context)) ?? readAccess(line, context));
  if (row) return row;
  const reading = readHeader(line, context);
  const startedAt = reading.opening === 'none' && RAILS_REQUEST.exec(line)?.[1];
  if (startedAt) return { opening: 'record', draft: { ...reading.draft, timeMs: timeOfValue(startedAt, context) } };
  return reading;
}

/** An application's own line: anything but a carrier's. A line in colour keeps its text as it was written. */
function readOwn(line: string, object: Fields | undefined, context: Context): Reading {
  if (object) return { opening: 'record', draft: readStructured(object, context) };
  const plain = stripAnsi(line);
  const reading = readPlain(plain, context);
  if (plain === line || reading.opening === 'record') return reading;
  return {
    opening: reading.opening,
    draft: { timeMs: reading.draft.timeMs, level: reading.draft.level, message: line },
  };
}

/** Reads a line that is not in a container's envelope. `object` is what `parseObject` gave for it. */
export function readBare(line: string, object: Fields | undefined, context: Context): Reading {
  const syslog = object ? undefined : readSyslog(line, context);
  if (!syslog) return readOwn(line, object, context);
  const { draft } = readOwn(syslog.message, parseObject(syslog.message), context);
  return { opening: syslog.timeMs === undefined ? 'level' : 'time', draft: unwrap(syslog, draft) };
}

export function containerEnvelope(line: string, object: Fields | undefined, context: Context): Envelope | undefined {
  return object ? readDocker(object, context) : readCri(line, context);
}

function readText(text: string, object: Fields | undefined, context: Context): Draft {
  const lineEnd = object ? -1 : text.search(/\r?\n/);
  if (lineEnd < 0) return readBare(text, object, context).draft;
  const { draft } = readBare(text.slice(0, lineEnd), undefined, context);
  draft.message += text.slice(lineEnd);
  return draft;
}

/** Reads the whole text of one event, such as a list entry. */
export function readLine(text: string, context: Context): Draft {
  const object = parseObject(text);
  const envelope = containerEnvelope(text, object, context);
  if (!envelope) return readText(text, object, context);
  return unwrap(envelope, readText(envelope.message, parseObject(envelope.message), context));
}
