// The operator commands. They work on a running cell through its gateway, using the public client.
import type { Command } from 'commander';
import { addAggregates } from './aggregates.ts';
import { addConfirm } from './confirm.ts';
import { addDrain } from './drain.ts';
import { addExplain } from './explain.ts';
import { addApply, addDiff, addExport } from './fleet-files.ts';
import { addHistory, addUsage } from './history.ts';
import { addMachineId } from './identity.ts';
import { addMaintain } from './maintain.ts';
import { addCapabilities, addCapacity, addStatus } from './overview.ts';
import { addPlan } from './plan.ts';
import { addPolicy } from './policy.ts';
import { addProviders } from './providers.ts';
import { addRebalance } from './rebalance.ts';
import { addBoot, addMove, addRelease, addResize, addUpdate } from './requests.ts';
import { addTenants } from './tenants.ts';
import { addWatch } from './watch.ts';
import { addWaiting, addWorkloads } from './workloads.ts';

const GROUPS = {
  'Workloads:': [addBoot, addWorkloads, addUpdate, addResize, addMove, addRelease, addConfirm],
  'The fleet:': [
    addProviders,
    addAggregates,
    addTenants,
    addCapabilities,
    addPolicy,
    addDrain,
    addMaintain,
    addRebalance,
  ],
  'Questions:': [addStatus, addWatch, addWaiting, addExplain, addCapacity, addPlan, addMachineId],
  'The fleet in files:': [addDiff, addApply, addExport],
  'The past:': [addHistory, addUsage],
};

export function addOperatorCommands(program: Command): void {
  for (const [heading, commands] of Object.entries(GROUPS)) {
    program.commandsGroup(heading);
    for (const add of commands) add(program);
  }
}
