// From a log call to viewers, beside frontail. The guesses only say where each search starts.
import { type Flow, heldRate, runFlow } from '../harness/flow';
import { DIFFERENT_QUERIES, EVERYTHING } from '../harness/queries';
import { figure, medians, type Table, times } from '../harness/report';
import { LABELS } from '../harness/targets';

const FIFTY = Array(50).fill(EVERYTHING);

const VARIETIES: [label: string, flow: Omit<Flow, 'target'>, theirGuess: number, ourGuess: number][] = [
  ['Text with no fields', { mix: 'text' }, 80_000, 250_000],
  ['Non-ASCII', { mix: 'non-ASCII' }, 70_000, 200_000],
  ['All errors, with stack traces', { mix: 'error storm' }, 65_000, 85_000],
  ['10 kB', { mix: 'large' }, 10_000, 6500],
  ['50 producers', { producers: 50 }, 80_000, 130_000],
  ['1,000 producers', { producers: 1000 }, 80_000, 30_000],
];

export async function feed(): Promise<Table> {
  const held = await medians(async () => {
    const frontail = await heldRate({ target: 'frontail' }, 90_000);
    const list = await heldRate({ target: 'list' }, 305_000);
    const stream = await heldRate({ target: 'stream' }, 340_000);
    return { frontail, list, stream, listRatio: list / frontail, streamRatio: stream / frontail };
  });
  return [
    ['One viewer', 'Events/s held', 'Against frontail'],
    [LABELS.frontail, figure(held.frontail), ''],
    [LABELS.list, figure(held.list), times(held.listRatio)],
    [LABELS.stream, figure(held.stream), times(held.streamRatio)],
  ];
}

export async function latency(): Promise<Table> {
  const table = [['At 1,000 events/s', 'p50', 'p99']];
  for (const target of ['frontail', 'list', 'stream'] as const) {
    const { p50Ms, p99Ms } = await medians(async () => {
      const { held, p50Ms, p99Ms } = await runFlow({ target }, 1000, 10);
      if (!held) throw new Error(`${target} did not hold 1,000 events/s.`);
      return { p50Ms, p99Ms };
    });
    table.push([LABELS[target], `${figure(p50Ms)} ms`, `${figure(p99Ms)} ms`]);
  }
  return table;
}

export async function viewers(): Promise<Table> {
  const held = await medians(async () => {
    const frontail = await heldRate({ target: 'frontail', queries: FIFTY }, 2200);
    const same = await heldRate({ target: 'list', queries: FIFTY }, 55_000);
    const different = await heldRate({ target: 'list', queries: DIFFERENT_QUERIES }, 42_000);
    return { frontail, same, different, ratio: same / frontail };
  });
  return [
    ['50 viewers', 'Events/s held', 'Against frontail'],
    ['frontail, all get everything', figure(held.frontail), ''],
    ['Redtail, all get everything', figure(held.same), times(held.ratio)],
    ['Redtail, 50 different queries', figure(held.different), ''],
  ];
}

export async function variety(): Promise<Table> {
  const table = [['Events/s held', 'frontail', 'Redtail, list', 'Against frontail']];
  for (const [label, flow, theirGuess, ourGuess] of VARIETIES) {
    const theirs = await heldRate({ ...flow, target: 'frontail' }, theirGuess);
    const ours = await heldRate({ ...flow, target: 'list' }, ourGuess);
    table.push([label, figure(theirs), figure(ours), times(ours / theirs)]);
  }
  return table;
}
