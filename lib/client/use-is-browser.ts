import { useSyncExternalStore } from 'react';

const never = (): (() => void) => () => {};

/** False while a page is prerendered and hydrated, when there is no address to read. */
export function useIsBrowser(): boolean {
  return useSyncExternalStore(
    never,
    () => true,
    () => false,
  );
}
