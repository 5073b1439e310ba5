import type { ReactElement } from 'react';
import { SignIn } from '@/components/shell/sign-in';

export default function Page(): ReactElement {
  return <SignIn />;
}
