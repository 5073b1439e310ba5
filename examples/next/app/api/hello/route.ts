import { log } from '../../../log';

export function GET(): Response {
  log.info('saying hello', { language: 'en' });
  return new Response('hello\n');
}
