import type { IncomingMessage } from 'node:http';
import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import { HttpError } from './reply';

const MAX_JSON_BYTES = 1024 * 1024;

function tooLarge(maxBytes: number): HttpError {
  return new HttpError(413, `The body may be ${maxBytes} bytes at most, after decompression. Send smaller batches.`);
}

/** The whole body, decompressed. Nothing past the limit is held. */
export async function readBody(request: IncomingMessage, maxBytes: number): Promise<Buffer> {
  const encoding = request.headers['content-encoding']?.toLowerCase() ?? 'identity';
  if (encoding !== 'identity' && encoding !== 'gzip') throw new HttpError(415, 'The only Content-Encoding is gzip.');
  if (Number(request.headers['content-length']) > maxBytes) throw tooLarge(maxBytes);
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of request.iterator({ destroyOnReturn: false })) {
    bytes += chunk.length;
    if (bytes > maxBytes) throw tooLarge(maxBytes);
    chunks.push(chunk);
  }
  if (encoding === 'identity') return Buffer.concat(chunks);
  return promisify(gunzip)(Buffer.concat(chunks), { maxOutputLength: maxBytes }).catch(
    (error: NodeJS.ErrnoException) => {
      throw error.code === 'ERR_BUFFER_TOO_LARGE'
        ? tooLarge(maxBytes)
        : new HttpError(400, `The body is not whole gzip: ${error.message}.`);
    },
  );
}

export async function readJson(request: IncomingMessage): Promise<unknown> {
  const text = new TextDecoder().decode(await readBody(request, MAX_JSON_BYTES));
  try {
    return JSON.parse(text);
  } catch {
    throw new HttpError(400, 'The body is not JSON.');
  }
}
