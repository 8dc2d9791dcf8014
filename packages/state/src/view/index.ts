// What the view holds, and how documents are read from it. placement-state writes the rows.
export * from './read-assignments.ts';
export * from './read-providers.ts';
export { partsOfWorkloads, readWorkloadNamed, readWorkloads } from './read-workloads.ts';
export * from './rows.ts';
