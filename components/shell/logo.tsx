import type { ReactElement } from 'react';

export function Logo(): ReactElement {
  return (
    <span className="flex shrink-0 items-center gap-2 font-semibold">
      <img src="logo.svg" alt="" width={22} height={22} />
      <span className="max-sm:sr-only">Redtail</span>
    </span>
  );
}
