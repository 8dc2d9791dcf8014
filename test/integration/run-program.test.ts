import { randomUUID } from 'node:crypto';
import { expect, it, onTestFinished, vi } from 'vitest';
import { runProgram } from '../../services/agent/src/system/run-program.ts';
import { processesWith } from '../../services/agent/src/system/system.fixture.ts';
import { describeOnLinux } from './servers.ts';

describeOnLinux("the agent's programs", () => {
  it("gives a program its input, but not Berth's variables", async () => {
    vi.stubEnv('BERTH_TOKEN', 'secret');
    expect(await runProgram('sh', ['-c', 'cat; echo "[$BERTH_TOKEN]"'], { input: 'é' })).toBe('é[]\n');
  });

  it.each([
    ['sh', ['-c', 'echo no; echo "disk\n full" >&2; exit 1'], 'sh: disk full'],
    ['sh', ['-c', 'exit 3'], 'sh: ended with 3'],
    ['/no/such/program', [], "program can't be run (ENOENT)"],
  ])('says why %s %j failed', async (program, words, message) => {
    await expect(runProgram(program, words)).rejects.toThrow(message);
  });

  it('ends a program that takes too long', async () => {
    await expect(runProgram('sleep', ['600'], { timeoutMs: 10 })).rejects.toThrow("sleep: didn't end within 0.01 s");
  });

  it("ends a program's children with it", async () => {
    const [mark, controller] = [`MARK=${randomUUID()}`, new AbortController()];
    const ended = runProgram('sh', ['-c', `${mark} sleep 600; true`], controller).catch((error) => error);
    await expect.poll(() => processesWith(mark), { timeout: 30_000 }).toHaveLength(1);
    controller.abort();
    expect(await ended).toBe(controller.signal.reason);
    await expect.poll(() => processesWith(mark), { timeout: 30_000 }).toEqual([]);
  });

  it('does not wait for a daemon that keeps the output open', async () => {
    const pid = Number(await runProgram('sh', ['-c', 'sleep 600 & echo $!']));
    onTestFinished(() => void process.kill(pid));
    expect(pid).toBeGreaterThan(1);
  });
});
