// Starts solvers, and closes each while V8 is still compiling code for its thread.
import { MilpSolver } from '@berth/solver';

for (let round = 0; round < 5; round++) {
  const solver = new MilpSolver(new URL('compiling-worker.fixture.js', import.meta.url));
  await solver.warmUp();
  await solver.close();
}
console.log('survived');
