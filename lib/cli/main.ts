#!/usr/bin/env node
// Commands load what they need when they run, so that none pays for another's start-up.

import { Command } from 'commander';
import { runProgram } from '../../agent/flags';
import { defineShip } from '../../agent/ship-command';
import { version } from '../../package.json';
import { defineParse } from './parse';
import { defineServe } from './serve';
import { defineTail } from './tail';

const program = new Command('redtail')
  .description('A live log dashboard that accounts for every event')
  .version(version);
defineServe(program.command('serve'));
defineShip(program.command('ship'));
defineTail(program.command('tail'));
defineParse(program.command('parse'));
await runProgram(program);
