import { LEVELS } from '../../lib/event/level';
import { DraftEncoder } from '../../lib/event/line';
import { readLine } from '../../lib/formats/line';
import { resolveOptions } from '../options';
import { Sender } from '../sender';
import type { ShipFlags } from '../ship-command';
import { LineSplitter } from './line-splitter';

export async function shipInput(
  flags: ShipFlags,
  env: NodeJS.ProcessEnv,
  input: AsyncIterable<Buffer>,
  say: (message: string) => void,
): Promise<void> {
  const settings = resolveOptions(
    { ...flags, service: flags.service ?? 'stdin', onProblem: say },
    { ...env, REDTAIL_DATA_DIR: flags.dataDir },
  );
  const sender = new Sender(settings);
  const encoder = new DraftEncoder(settings.source);
  const splitter = new LineSplitter(0, ({ text, bytes, cut }) => {
    if (text.trim() === '') return;
    const nowMs = Date.now();
    const draft = readLine(text, { nowMs });
    if (cut) draft.originalBytes = bytes;
    sender.write(LEVELS.indexOf(draft.level), encoder.encode(draft, nowMs));
  });
  for await (const chunk of input) {
    splitter.push(chunk);
    await sender.room();
  }
  splitter.end();
  await sender.flush(Number.POSITIVE_INFINITY);
  sender.close();
}
