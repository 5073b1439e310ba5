import type { ServerResponse } from 'node:http';
import { ZodError } from 'zod';
import type { ErrorBody } from '../protocol/http';
import type { Refusal } from '../protocol/socket';
import { QueryError } from '../query/parse';

export class HttpError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** What to tell a client whose request was at fault. Undefined when the fault is ours. */
export function refusalOf(error: unknown): Refusal | undefined {
  if (error instanceof QueryError) return { message: error.message, position: error.position };
  if (error instanceof HttpError) return { message: error.message };
  if (!(error instanceof ZodError)) return undefined;
  return {
    message: error.issues.map(({ path, message }) => [path.join('.'), message].filter(Boolean).join(': ')).join('; '),
  };
}

export function sendJsonText(response: ServerResponse, status: number, json: string): void {
  response.writeHead(status, { 'Content-Type': 'application/json; charset=utf-8', 'Cache-Control': 'no-store' });
  response.end(json);
}

export function sendJson(response: ServerResponse, status: number, body: unknown): void {
  sendJsonText(response, status, JSON.stringify(body));
}

export function sendError(response: ServerResponse, status: number, error: Refusal): void {
  if (status === 401) response.setHeader('WWW-Authenticate', 'Bearer');
  sendJson(response, status, { error } satisfies ErrorBody);
}
