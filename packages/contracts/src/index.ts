export * from './limits.ts';
export * from './topics.ts';
