import type { Draft, Fields } from '../event/event';
import { parseJson } from '../event/json';
import { levelOfWord } from '../event/level';
import type { Context } from './context';
import { readStructured } from './structured';

export function parseObject(text: string): Fields | undefined {
  if (!/^\s*\{\s*["}]/.test(text)) return undefined;
  try {
    return parseJson(text) as Fields;
  } catch {
    return undefined;
  }
}

/** Reads one event's text. Anything that is not understood stays in the message. */
export function readLine(text: string, context: Context): Draft {
  const record = parseObject(text);
  if (record) return readStructured(record, context);
  const [, word = '', rest = ''] = /^\[?([A-Z]+)\]?:? +(.*)$/s.exec(text) ?? [];
  const level = levelOfWord(word);
  return level ? { level, message: rest } : { level: 'unknown', message: text };
}
