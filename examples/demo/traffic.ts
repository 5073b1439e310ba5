import { randomUUID } from 'node:crypto';
import { between, oneOf } from './chance';

const TICK_MS = 100;
const MAX_OPEN_REQUESTS = 50;
const SEARCHES = ['kettle', 'desk lamp', '電気ケトル', '책상 램프', 'café'];

/** Steady browsing, and during an incident shoppers who keep trying to pay. */
export function generateTraffic(shops: readonly string[], isIncident: () => boolean): void {
  let open = 0;
  function send(method: string, path: string): void {
    if (open >= MAX_OPEN_REQUESTS) return;
    open++;
    // The id that a load balancer would add.
    fetch(oneOf(shops) + path, { method, headers: { 'x-request-id': randomUUID().slice(0, 13) } })
      .then((response) => response.arrayBuffer())
      .catch(() => {})
      .finally(() => open--);
  }
  setInterval(() => {
    const roll = between(1, 10);
    if (roll <= 4) send('GET', `/products/${between(1, 500)}`);
    else if (roll === 5) send('GET', `/search?q=${encodeURIComponent(oneOf(SEARCHES))}`);
    else if (roll === 6) send('POST', '/checkout');
    if (isIncident()) for (let retry = between(1, 3); retry > 0; retry--) send('POST', '/checkout');
  }, TICK_MS);
}
