// Toggles and facets change the query's text, which is the one state that they all show.

import { LEVELS, type Level } from '../event/level';
import { parseQuery } from '../query/parse';
import { printQuery } from '../query/print';
import { type Query, splitLevels, withLevels } from '../query/tree';

export function tryParse(text: string): Query | undefined {
  try {
    return parseQuery(text);
  } catch {
    return undefined;
  }
}

/** The levels that the query asks for by name: none when it lets all through. */
export function chosenLevels(query: Query): readonly Level[] {
  const { levels } = splitLevels(query);
  return levels.length === LEVELS.length ? [] : levels;
}

export function toggleLevel(query: Query, level: Level): string {
  const chosen = chosenLevels(query);
  const next = chosen.includes(level) ? chosen.filter((other) => other !== level) : [...chosen, level];
  return printQuery(withLevels(query, next.length > 0 ? next : LEVELS));
}
