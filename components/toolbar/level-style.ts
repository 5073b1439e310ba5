import type { Level } from '@/lib/event/level';

export const LEVEL_TEXT: Record<Level, string> = {
  trace: 'text-trace',
  debug: 'text-debug',
  info: 'text-info',
  warn: 'text-warn',
  error: 'text-error',
  fatal: 'text-fatal',
  unknown: 'text-unknown',
};
