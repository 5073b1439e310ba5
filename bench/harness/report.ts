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

/** Three significant digits: the machine's drift is larger than the rest. */
export function figure(value: number): string {
  return value.toLocaleString('en-US', { maximumSignificantDigits: 3 });
}

export function ratio(ours: number, theirs: number): string {
  return `${(ours / theirs).toFixed(ours < theirs ? 2 : 1)}×`;
}

export function markdown([heading = [], ...rows]: Table): string {
  return [heading, heading.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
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
