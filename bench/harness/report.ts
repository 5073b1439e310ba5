import { readFileSync, writeFileSync } from 'node:fs';
import { cpus, totalmem } from 'node:os';
import { join } from 'node:path';
import { ROOT } from './root';

/** The first row is the heading. */
export type Table = string[][];

export function percentile(values: ArrayLike<number>, share: number): number {
  const sorted = Float64Array.from(values).sort();
  return sorted[Math.min(Math.floor(sorted.length * share), sorted.length - 1)] ?? Number.NaN;
}

export function median(values: ArrayLike<number>): number {
  return percentile(values, 0.5);
}

/** Runs `measure` three times, and gives the median of each figure. A ratio has to be one of the figures. */
export async function medians<Name extends string>(
  measure: () => Promise<Record<Name, number>>,
): Promise<Record<Name, number>> {
  const runs = [await measure(), await measure(), await measure()] as const;
  const names = Object.keys(runs[0]) as Name[];
  return Object.fromEntries(names.map((name) => [name, median(runs.map((run) => run[name]))])) as Record<Name, number>;
}

export async function millisecondsOf(work: () => Promise<unknown>): Promise<number> {
  const startedAt = performance.now();
  await work();
  return performance.now() - startedAt;
}

/** One column for each size, from the labelled cells that `measure` gives for it. */
export async function bySize(
  heading: string,
  sizes: readonly number[],
  measure: (size: number) => Promise<[label: string, cell: string][]>,
): Promise<Table> {
  const columns: [string, string][][] = [];
  for (const size of sizes) columns.push(await measure(size));
  const rows = (columns[0] ?? []).map(([label], row) => [label, ...columns.map((column) => column[row]?.[1] ?? '')]);
  return [[heading, ...sizes.map(figure)], ...rows];
}

export function code(text: string): string {
  return `\`${text.replaceAll('|', '\\|')}\``;
}

/** Three significant digits: the machine's drift is larger than the rest. */
export function figure(value: number): string {
  return value.toLocaleString('en-US', { maximumSignificantDigits: 3 });
}

export function times(ratio: number): string {
  return `${ratio.toFixed(ratio < 1 ? 2 : 1)}×`;
}

export function markdown([heading = [], ...rows]: Table): string {
  const widths = heading.map((_, column) => Math.max(...[heading, ...rows].map((cells) => cells[column]?.length ?? 0)));
  return [heading, widths.map((width) => '-'.repeat(width)), ...rows]
    .map((cells) => `| ${widths.map((width, column) => (cells[column] ?? '').padEnd(width)).join(' | ')} |`)
    .join('\n');
}

export function machine(): string {
  const memory = `${Math.round(totalmem() / 2 ** 30)} GiB`;
  return `${cpus().length} cores of ${cpus()[0]?.model}, ${memory}, Node.js ${process.versions.node}.`;
}

/** Replaces what stands between `<!-- name -->` and `<!-- end -->` in the performance page. */
export function publish(name: string, text: string): void {
  const path = join(ROOT, 'docs', 'performance.md');
  const section = new RegExp(`(?<=<!-- ${name} -->\\n).*?(?=<!-- end -->)`, 's');
  writeFileSync(
    path,
    readFileSync(path, 'utf8').replace(section, () => `${text}\n`),
  );
}
