import { findErrors, type GroupFindings, MAX_ERROR_GROUPS } from '../errors/find';
import { Pace } from '../live/pace';
import type { Batch } from '../redis/batch';
import { type Group, groupScript } from '../redis/group';
import type { Keys } from '../redis/keys';
import type { SettingsStore } from '../views/store';
import { findMatches, type RuleFindings } from './counting';
import record from './record.lua';

const RECORD = groupScript<0 | 1>(record);

interface Findings {
  entries: string[];
  groups: GroupFindings[];
  rules: RuleFindings[];
}

/** Looks at the next entries once for both error groups and count rules. Returns whether there may be more. */
export function watch(group: Group, keys: Keys, settings: SettingsStore): Promise<boolean> {
  return group.work(async (batches: Batch[]) => {
    const pace = new Pace();
    const { rules } = await settings.read();
    const findings: Findings = {
      entries: batches.map(({ id }) => id),
      groups: await findErrors(batches, pace),
      rules: await findMatches(rules, batches, pace),
    };
    await group.run(RECORD, [keys.own(''), MAX_ERROR_GROUPS, JSON.stringify(findings)]);
  });
}
