export function between(low: number, high: number): number {
  return low + Math.floor(Math.random() * (high - low + 1));
}

export function oneOf<T>(choices: readonly T[]): T {
  return choices[between(0, choices.length - 1)] as T;
}
