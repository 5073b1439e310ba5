// Syslog over TCP (RFC 6587). Each message either starts with its length or ends at a line break.

/** Of a longer message, the rest is counted but not kept. */
const MAX_KEPT_BYTES = 1024 * 1024;
const LENGTH = /^([1-9]\d{0,8}) </;
const MAY_BE_LENGTH = /^[1-9]\d{0,8} ?$/;
const MAX_LENGTH_BYTES = 11;
const LF = 0x0a;

export class SyslogFramer {
  /** Too little to tell which framing comes next. */
  #undecided: Buffer = Buffer.alloc(0);
  /** Bytes that the current message has left, if it started with its length. */
  #left: number | undefined;
  #pieces: Buffer[] = [];
  #bytes = 0;

  constructor(private readonly onMessage: (text: string, originalBytes: number | undefined) => void) {}

  push(arrived: Buffer): void {
    const chunk = this.#undecided.length > 0 ? Buffer.concat([this.#undecided, arrived]) : arrived;
    this.#undecided = Buffer.alloc(0);
    for (let at = 0; at < chunk.length; ) {
      if (this.#bytes === 0 && this.#left === undefined) {
        const head = chunk.toString('latin1', at, at + MAX_LENGTH_BYTES);
        if (head.length < MAX_LENGTH_BYTES && MAY_BE_LENGTH.test(head)) {
          this.#undecided = chunk.subarray(at);
          return;
        }
        const digits = LENGTH.exec(head)?.[1];
        if (digits) [this.#left, at] = [Number(digits), at + digits.length + 1];
      }
      const found = this.#left === undefined ? chunk.indexOf(LF, at) : at + this.#left;
      const isWhole = found >= 0 && found <= chunk.length;
      const end = isWhole ? found : chunk.length;
      this.#keep(chunk.subarray(at, end));
      if (this.#left !== undefined) this.#left -= end - at;
      at = this.#left === undefined ? end + 1 : end;
      if (isWhole) this.#finish();
    }
  }

  /** The connection has closed. What there is of a last message is delivered. */
  end(): void {
    this.#keep(this.#undecided);
    this.#undecided = Buffer.alloc(0);
    this.#finish();
  }

  #keep(piece: Buffer): void {
    if (this.#bytes < MAX_KEPT_BYTES) this.#pieces.push(piece);
    this.#bytes += piece.length;
  }

  #finish(): void {
    const bytes = this.#pieces.length === 1 ? (this.#pieces[0] as Buffer) : Buffer.concat(this.#pieces);
    const originalBytes = this.#bytes > bytes.length ? this.#bytes : undefined;
    [this.#pieces, this.#bytes, this.#left] = [[], 0, undefined];
    this.onMessage(bytes.toString(), originalBytes);
  }
}
