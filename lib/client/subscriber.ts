import { io, type Socket } from 'socket.io-client';
import {
  type ClientEvents,
  type Frame,
  type Page,
  type PageRequest,
  type Refusal,
  type ServerEvents,
  type Subscription,
  UNAUTHORIZED,
} from '../protocol/socket';

export type ConnectionState =
  | { state: 'connecting' | 'offline' | 'refused' }
  | { state: 'live'; warnings: string[] }
  /** The server is there, but gets nothing from Redis. */
  | { state: 'stalled'; problem: string };

export interface SubscriberListener<Bytes> {
  /** No further frame than the next one comes until this one is acknowledged. */
  onFrame(frame: Frame, rows: Bytes, acknowledge: () => void, isFirst: boolean): void;
  onConnection(connection: ConnectionState): void;
  /** The subscription before the refused one goes on. */
  onRefusal(refusal: Refusal): void;
}

export type Wish = Omit<Subscription, 'id' | 'cursor'>;

/** Follows the feed over socket.io, and after any break continues from the last frame that it got. */
export class Subscriber<Bytes> {
  readonly #socket: Socket<ServerEvents<Bytes>, ClientEvents<Bytes>>;
  #active: Subscription | undefined;
  #wanted: Subscription | undefined;
  #nextId = 1;

  /** Without a token, the browser's cookie signs in. */
  constructor(
    url: URL,
    token: string | undefined,
    private readonly listener: SubscriberListener<Bytes>,
  ) {
    this.#socket = io(url.origin, {
      path: `${url.pathname}socket.io/`,
      transports: ['websocket'],
      auth: token === undefined ? {} : { token },
      forceNew: true,
      timeout: 5000,
      reconnectionDelay: 100,
      reconnectionDelayMax: 1000,
    });
    this.#socket
      .on('connect', () => {
        for (const subscription of new Set([this.#active, this.#wanted])) if (subscription) this.#request(subscription);
      })
      .on('status', ({ problem, warnings }) =>
        listener.onConnection(problem ? { state: 'stalled', problem } : { state: 'live', warnings }),
      )
      .on('disconnect', () => listener.onConnection({ state: 'offline' }))
      .on('connect_error', ({ message }) =>
        listener.onConnection({ state: message === UNAUTHORIZED ? 'refused' : 'offline' }),
      )
      .on('frame', (frame, rows, acknowledge) => this.#receive(frame, rows, acknowledge));
  }

  /** The subscription whose frames are arriving. */
  get active(): Wish | undefined {
    return this.#active;
  }

  subscribe(wish: Wish): void {
    this.#wanted = { ...wish, id: this.#nextId++, cursor: undefined };
    if (this.#socket.connected) this.#request(this.#wanted);
  }

  async page(request: PageRequest): Promise<Page<Bytes>> {
    const reply = await this.#socket.emitWithAck('page', request);
    if ('refusal' in reply) throw new Error(reply.refusal.message);
    return reply.value;
  }

  close(): void {
    this.#socket.off().close();
  }

  #request(subscription: Subscription): void {
    this.#socket.emit('subscribe', subscription, (reply) => {
      if ('value' in reply) {
        this.#active = subscription;
      } else if (subscription === this.#wanted) {
        this.#wanted = undefined;
        this.listener.onRefusal(reply.refusal);
      }
    });
  }

  #receive(frame: Frame, rows: Bytes, acknowledge: () => void): void {
    const subscription = [this.#wanted, this.#active].find((candidate) => candidate?.id === frame.subscription);
    // An acknowledgement means nothing on a later connection, where its number is another frame's.
    const { id } = this.#socket;
    const acknowledgeHere = (): void => {
      if (this.#socket.id === id) acknowledge();
    };
    if (!subscription) {
      acknowledgeHere();
      return;
    }
    const isFirst = subscription.cursor === undefined;
    subscription.cursor = frame.cursor;
    this.#active = subscription;
    this.listener.onFrame(frame, rows, acknowledgeHere, isFirst);
  }
}
