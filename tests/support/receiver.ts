import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { defer } from './cleanup';

/** A webhook receiver on loopback. `answer` may end the response itself, or never. */
export async function startReceiver(answer = (_request, response) => response.end()) {
  const posts = [];
  const server = createServer(async (request, response) => {
    const body = await text(request);
    posts.push({ path: request.url, headers: request.headers, body, json: JSON.parse(body) });
    answer(request, response, posts.length);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  defer(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, posts };
}
