import type { ComponentProps, ReactElement } from 'react';

/** An area that fills what is left and scrolls, by keyboard too. */
export function Scroller({
  label,
  className = '',
  ...rest
}: { label: string } & ComponentProps<'section'>): ReactElement {
  return (
    <section
      aria-label={label}
      // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard has to reach it
      tabIndex={0}
      className={`flex min-h-0 min-w-0 grow flex-col overflow-auto ${className}`}
      {...rest}
    />
  );
}
