import { describe } from 'vitest';
export const describeOnLinux = describe;
