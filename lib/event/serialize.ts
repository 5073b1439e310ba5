// Turns any JavaScript value into JSON with its secrets masked. Never throws, and always ends.

import { ExactNumber } from './json';
import { isCountName, isSecretHeader, isSecretName, MASK, maskText } from './secrets';

const MAX_DEPTH = 32;
/** Shared references can make a small object print exponentially large, so the walk has an end. */
const MAX_WALK_CHARS = 2_000_000;
const MAX_CACHED_NAMES = 4096;
const MASKED = `"${MASK}"`;

// biome-ignore lint/suspicious/noControlCharactersInRegex: these are what JSON escapes
const NEEDS_ESCAPE = /["\\\x00-\x1f\ud800-\udfff]/;
// biome-ignore lint/suspicious/noControlCharactersInRegex: the same, and what any secret in text needs
const NEEDS_CARE = /["\\\x00-\x1f\ud800-\udfff=:]|[bB][eE][aA][rR][eE][rR] /;

interface Name {
  /** `"name":`, and the same after a comma. */
  first: string;
  later: string;
  secret: boolean;
}

interface Walk {
  ancestors: object[];
  chars: number;
}

const names = new Map<string, Name>();

function quote(text: string): string {
  return NEEDS_ESCAPE.test(text) ? JSON.stringify(text.toWellFormed()) : `"${text}"`;
}

function describeName(key: string): Name {
  const name = { first: `${quote(key)}:`, later: `,${quote(key)}:`, secret: isSecretName(key) };
  if (names.size === MAX_CACHED_NAMES) names.clear();
  if (key.length <= 128) names.set(key, name);
  return name;
}

export function serializeText(text: string): string {
  return NEEDS_CARE.test(text) ? quote(maskText(text)) : `"${text}"`;
}

function holdsSecret(key: string, value: unknown): boolean {
  if (value === null || value === undefined || typeof value === 'boolean') return false;
  return typeof value !== 'number' || !isCountName(key);
}

function members(object: object, walk: Walk): string {
  let json = '';
  for (const key of Object.keys(object)) {
    if (walk.chars > MAX_WALK_CHARS) return `${json}${json && ','}"…":"[too large]"`;
    const name = names.get(key) ?? describeName(key);
    let text: string | undefined;
    try {
      const value = (object as Record<string, unknown>)[key];
      text = name.secret && holdsSecret(key, value) ? MASKED : serializeValue(value, walk);
    } catch {
      text = '"[unreadable]"';
    }
    if (text === undefined) continue;
    walk.chars += name.later.length + 2;
    json = json === '' ? name.first + text : json + name.later + text;
  }
  return json;
}

function items(array: readonly unknown[], walk: Walk): string {
  let json = '';
  for (let index = 0; index < array.length; index++) {
    if (index > 0) json += ',';
    if (walk.chars > MAX_WALK_CHARS) return `${json}"[too large]"`;
    walk.chars += 2;
    json += index > 0 && isSecretHeader(array[index - 1]) ? MASKED : (serializeValue(array[index], walk) ?? 'null');
  }
  return json;
}

/** What a reader wants to see of an instance whose own enumerable properties do not tell it. */
function simplify(value: object): unknown {
  const instance = value as Record<string | symbol, unknown>;
  if (value instanceof Error || (typeof instance.stack === 'string' && typeof instance.message === 'string')) {
    const { name, message, stack, cause, errors } = instance;
    return Object.assign(Object.create(null), { name, message, stack }, value, { cause, errors });
  }
  if (ArrayBuffer.isView(value)) return `[${value.byteLength} bytes]`;
  if (value instanceof URLSearchParams) return `?${value}`;
  if (typeof instance.toJSON === 'function') return instance.toJSON();
  if (value instanceof RegExp) return String(value);
  if (value instanceof Set) return [...value];
  if (value instanceof Map || instance[Symbol.toStringTag] === 'Headers') {
    return Object.fromEntries(value as Iterable<[string, unknown]>);
  }
  if (typeof instance.pipe === 'function') {
    // A request or response reaches its socket, its server and every other client from there.
    const { method, url, statusCode, headers } = instance;
    return (method ?? statusCode) ? { method, url, statusCode, headers } : `[${value.constructor.name}]`;
  }
  return value;
}

function isPlain(value: object): boolean {
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === Object.prototype || prototype === null;
}

function serializeObject(value: object, walk: Walk): string | undefined {
  if (value instanceof ExactNumber) return value.digits;
  if (walk.ancestors.includes(value)) return '"[circular]"';
  if (walk.ancestors.length >= MAX_DEPTH) return '"[too deep]"';
  walk.ancestors.push(value);
  try {
    const simple = isPlain(value) || Array.isArray(value) ? value : simplify(value);
    if (typeof simple !== 'object' || simple === null) return serializeValue(simple, walk);
    return Array.isArray(simple) ? `[${items(simple, walk)}]` : `{${members(simple, walk)}}`;
  } finally {
    walk.ancestors.pop();
  }
}

function serializeValue(value: unknown, walk: Walk): string | undefined {
  switch (typeof value) {
    case 'string':
      walk.chars += value.length;
      return serializeText(value);
    case 'number':
      return Number.isFinite(value) ? `${value}` : `"${value}"`;
    case 'boolean':
    case 'bigint':
      return `${value}`;
    case 'object':
      return value === null ? 'null' : serializeObject(value, walk);
    case 'symbol':
      return serializeText(value.toString());
    default:
      return undefined;
  }
}

/** The inside of the JSON object for `fields`: `"a":1,"b":2`, or nothing. */
export function serializeFields(fields: object): string {
  try {
    const simple = isPlain(fields) ? fields : simplify(fields);
    const isRecord = typeof simple === 'object' && simple !== null && !Array.isArray(simple);
    return members(isRecord ? simple : { value: simple }, { ancestors: [fields], chars: 0 });
  } catch {
    return '"value":"[unreadable]"';
  }
}
