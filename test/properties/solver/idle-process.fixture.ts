// Solves one batch and prints the report. It never closes the solver, and the process must still exit.
import { MilpSolver, solveBatch } from '@berth/solver';
import { batchOf, fleetWith, jobOf } from './batches.ts';

const worker = process.argv[2];
const fleet = fleetWith({ strategy: 'pack' }, { a: { VCPU: 10 }, b: { VCPU: 10 } });
const jobs = [5, 4, 3, 3, 3, 2].map((cores) => jobOf({ resources: { VCPU: cores } }));
const { report } = await solveBatch(batchOf(fleet, jobs), new MilpSolver(worker ? new URL(worker) : undefined));
console.log(JSON.stringify(report));
