import type { TestProject } from 'vitest/node';
import { obtainProgram } from '../../deploy/local/programs.ts';
import { orSkipTests, reportSkippedTests } from '../setup/skipped-tests.ts';

declare module 'vitest' {
  interface ProvidedContext {
    chromium: string | undefined;
  }
}

export async function setup(project: TestProject): Promise<void> {
  project.provide('chromium', await orSkipTests('a browser', obtainProgram('chromium')));
}

export const teardown = reportSkippedTests;
