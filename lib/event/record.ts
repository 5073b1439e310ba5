import type { FeedRecord, Fields } from './event';
import { isObject, parseJson } from './json';

/** Reads one line of the feed. A damaged line becomes an event that shows its text. */
export function parseRecord(line: string): FeedRecord {
  try {
    return parseJson(line) as FeedRecord;
  } catch {
    const time = new Date(0).toISOString();
    return { id: idOfLine(line) ?? '', time, level: 'unknown', host: '', service: '', message: line, fields: {} };
  }
}

/** `text` is whole lines, each ending in a line break. */
export function linesIn(text: string): string[] {
  return text.split('\n').slice(0, -1);
}

export const ID_OPENING = '{"id":"';

export function idOfLine(line: string): string | undefined {
  if (!line.startsWith(ID_OPENING)) return undefined;
  return line.slice(ID_OPENING.length, line.indexOf('"', ID_OPENING.length));
}

/** Every value in `fields` that is not a non-empty object, under its dotted path. */
export function flattenFields(
  fields: Fields,
  prefix: string = '',
  flat: [string, unknown][] = [],
): [string, unknown][] {
  for (const key of Object.keys(fields)) {
    const value = fields[key];
    if (isObject(value) && Object.keys(value).length > 0) flattenFields(value, `${prefix}${key}.`, flat);
    else flat.push([prefix + key, value]);
  }
  return flat;
}
