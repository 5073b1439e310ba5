// An open log file, and how its content is recognised under another name.

import { createHash, randomUUID } from 'node:crypto';
import { closeSync, createReadStream, createWriteStream, fstatSync, openSync, readSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { constants, createGunzip, gunzipSync } from 'node:zlib';

export const PRINT_BYTES = 1024;
const HEAD_BYTES = 8 * 1024;
const LAST_LINE_BYTES = 64 * 1024;

/** Stands for up to `PRINT_BYTES` of a file, without holding its text: `LENGTH:DIGEST`. */
export function printOf(bytes: Buffer): string {
  return `${bytes.length}:${createHash('sha256').update(bytes).digest('hex').slice(0, 16)}`;
}

export function lengthOf(print: string): number {
  return Number.parseInt(print, 10);
}

export class LogFile {
  readonly inode: string;

  private constructor(private readonly descriptor: number) {
    this.inode = String(fstatSync(descriptor, { bigint: true }).ino);
  }

  static open(path: string): LogFile {
    return new LogFile(openSync(path, 'r'));
  }

  /** Unpacks into a file that has no name, and so goes away when closed. */
  static async unpack(path: string, folder: string): Promise<LogFile> {
    const scratch = join(folder, randomUUID());
    const descriptor = openSync(scratch, 'w+', 0o600);
    unlinkSync(scratch);
    try {
      await pipeline(
        createReadStream(path),
        createGunzip(),
        createWriteStream('', { fd: descriptor, autoClose: false }),
      );
      return new LogFile(descriptor);
    } catch (error) {
      closeSync(descriptor);
      throw error;
    }
  }

  get size(): number {
    return fstatSync(this.descriptor).size;
  }

  read(position: number, length: number): Buffer {
    const bytes = Buffer.allocUnsafe(length);
    return bytes.subarray(0, readSync(this.descriptor, bytes, 0, length, position));
  }

  head(): Buffer {
    return this.read(0, HEAD_BYTES);
  }

  /** The bytes just before `offset`. */
  tail(offset: number): Buffer {
    const length = Math.min(offset, PRINT_BYTES);
    return this.read(offset - length, length);
  }

  /** Where the line that is still being written starts. */
  lastLineOffset(): number {
    const { size } = this;
    const from = Math.max(size - LAST_LINE_BYTES, 0);
    const lineBreak = this.read(from, size - from).lastIndexOf('\n');
    return lineBreak < 0 && from > 0 ? size : from + lineBreak + 1;
  }

  /** What a gzip file says of its content: how it starts, and its size modulo 2³². */
  peekPacked(): { head: Buffer; size: number } {
    const head = gunzipSync(this.head(), { finishFlush: constants.Z_SYNC_FLUSH }).subarray(0, HEAD_BYTES);
    return { head, size: this.read(this.size - 4, 4).readUInt32LE() };
  }

  close(): void {
    closeSync(this.descriptor);
  }
}
