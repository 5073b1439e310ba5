export const dynamic = 'force-dynamic';

export default function Page(): never {
  throw new Error('the database is on fire');
}
