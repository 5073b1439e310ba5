import { setTimeout as sleep } from 'node:timers/promises';

/** Resolves to the first truthy result of `condition`. */
export async function until<T>(condition: () => T | Promise<T>, timeoutMs: number = 40_000): Promise<NonNullable<T>> {
  const stuck = new Error(`Still false: ${condition}`);
  for (const deadline = Date.now() + timeoutMs; Date.now() < deadline; await sleep(10)) {
    const result = await condition();
    if (result) return result;
  }
  throw stuck;
}

export function range(count: number, from: number = 0): number[] {
  return Array.from({ length: count }, (_, index) => from + index);
}
