import type { Zone } from './zone';

/** What is known about an input beyond the line at hand. Parsers add what they learn from earlier lines. */
export interface Context {
  /** When the line was read. A time with no year or date is placed near this. */
  nowMs: number;
  /** For times that name no zone. Default: this machine's. */
  zone?: Zone;
  /** Whether `01/02/2027` puts the day first. */
  dayFirst?: boolean;
}
