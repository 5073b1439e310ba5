import type { ReactElement } from 'react';
import { App } from '@/components/shell/app';

export default function Page(): ReactElement {
  return <App />;
}
