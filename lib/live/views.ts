import { GAP, kindSet } from '../event/level';
import type { Filter } from '../protocol/socket';
import { parseRunnable } from '../query/match';
import { printQuery } from '../query/print';
import { splitLevels } from '../query/tree';
import { DecodedRows } from './decoded';
import type { View } from './rows';
import { Selection } from './selection';
import type { Window } from './window';

/** Hands the same selection to everyone who asks the same thing, for as long as anyone holds it. */
export class Views {
  readonly #decoded: DecodedRows;
  readonly #selections = new Map<string, WeakRef<Selection>>();
  readonly #unused = new FinalizationRegistry<string>((key) => {
    if (!this.#selections.get(key)?.deref()) this.#selections.delete(key);
  });

  constructor(private readonly window: Window) {
    this.#decoded = new DecodedRows(window);
  }

  /** Throws a `QueryError`. */
  open(filter: Filter): View {
    const { levels, rest } = splitLevels(parseRunnable(filter.query));
    const { sinceMs = Number.NEGATIVE_INFINITY, untilMs = Number.POSITIVE_INFINITY } = filter;
    const key = printQuery(rest);
    let selection = this.#selections.get(key)?.deref();
    if (!selection) {
      selection = new Selection(this.window, this.#decoded, rest);
      this.#selections.set(key, new WeakRef(selection));
      this.#unused.register(selection, key);
    }
    return { selection, kinds: kindSet(levels) | (1 << GAP), sinceMs, untilMs };
  }
}
