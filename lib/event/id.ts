// An event's id is its stream entry's id and its place in that entry: `MILLISECONDS-SEQUENCE-INDEX`.

const ID = /^\d{1,20}-\d{1,20}-\d{1,10}$/;

/** Sorts before every event. */
export const FIRST_ID = '0-0-0';

export function isEventId(text: string): boolean {
  return ID.test(text);
}

/** Orders two event ids, or two entry ids, by arrival. The parts can be too large for a number. */
export function compareIds(a: string, b: string): number {
  const others = b.split('-');
  for (const [index, part] of a.split('-').entries()) {
    const other = others[index] ?? '';
    if (part !== other) return part.length - other.length || (part < other ? -1 : 1);
  }
  return 0;
}

/** The least id that sorts after `id`. */
export function nextId(id: string): string {
  return id.replace(/\d+$/, (index) => `${Number(index) + 1}`);
}

/** When Redis received the event or entry. */
export function arrivalMs(id: string): number {
  return Number.parseInt(id, 10);
}
