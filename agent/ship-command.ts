import type { Command } from 'commander';
import { dataDirFlag, flag, keyFlag, say } from './flags';

export interface ShipFlags {
  redis?: string;
  key: string;
  dataDir: string;
  service?: string;
  transport: 'list' | 'stream';
}

async function ship(flags: ShipFlags): Promise<void> {
  const { shipInput } = await import('./files/ship');
  await shipInput(flags, process.env, process.stdin, say);
}

export function defineShip(command: Command): Command {
  return command
    .description('send the lines of standard input to Redis')
    .argument('[input]', '- for standard input')
    .addOption(flag('--redis <url>', 'where to send (default: the private Redis of the server on this machine)'))
    .addOption(keyFlag())
    .addOption(dataDirFlag())
    .addOption(flag('--service <name>', 'the service of events that name none'))
    .addOption(flag('--transport <kind>', 'how events reach Redis').choices(['list', 'stream']).default('list'))
    .action((_input: string, flags: ShipFlags) => ship(flags));
}
