import { heldRate, runFlow } from '../harness/flow';
import { figure, ratio, type Table } from '../harness/report';
import { LABELS, type TargetName } from '../harness/targets';

const GUESSES: Record<TargetName, number> = { frontail: 70_000, list: 200_000, stream: 250_000 };

export async function feed(): Promise<Table> {
  const table = [['One viewer', 'Events/s held', 'Against frontail', 'p50 at 1,000/s', 'p99 at 1,000/s']];
  let peerRate = 0;
  for (const target of ['frontail', 'list', 'stream'] as const) {
    const rate = await heldRate({ target }, GUESSES[target]);
    const { p50Ms, p99Ms } = await runFlow({ target }, 1000, 10);
    peerRate ||= rate;
    table.push([LABELS[target], figure(rate), ratio(rate, peerRate), `${figure(p50Ms)} ms`, `${figure(p99Ms)} ms`]);
  }
  return table;
}
