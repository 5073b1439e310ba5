import { AsyncLocalStorage } from 'node:async_hooks';
import type { Fields } from '../lib/event/event';
import { serializeFields } from '../lib/event/serialize';

/** Fields that many events share, serialised once. */
export interface Bindings {
  fields: Fields;
  json: string;
}

export function bind(fields: Fields): Bindings {
  return { fields, json: serializeFields(fields) };
}

/** What every event logged during the current request carries. */
export const requestScope = new AsyncLocalStorage<Bindings>();
