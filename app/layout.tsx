import type { Metadata } from 'next';
import type { ReactElement, ReactNode } from 'react';
import './globals.css';

export const metadata: Metadata = { title: 'Redtail', icons: 'logo.svg' };

export default function Layout({ children }: { children: ReactNode }): ReactElement {
  return (
    <html lang="en" suppressHydrationWarning>
      <body className="bg-page font-sans text-ink text-ui antialiased">{children}</body>
    </html>
  );
}
