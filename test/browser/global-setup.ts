import type { TestProject } from 'vitest/node';
import { obtainProgram } from '../../deploy/local/programs.ts';
import { orLeaveOut, tellOmissions } from '../omissions.ts';

declare module 'vitest' {
  interface ProvidedContext {
    chromium: string | undefined;
  }
}

export async function setup(project: TestProject): Promise<void> {
  project.provide('chromium', await orLeaveOut('a browser', obtainProgram('chromium')));
}

export const teardown = tellOmissions;
