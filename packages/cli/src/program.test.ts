import type { Command } from 'commander';
import { expect, onTestFinished, test, vi } from 'vitest';
import { createProgram } from './program.ts';

/** Runs a command line that exits during parsing, and returns its exit status and output. */
async function exitOf(line: string): Promise<{ status: unknown; printed: string }> {
  let printed = '';
  const write = (text: string): void => {
    printed += text;
  };
  const program = createProgram().configureOutput({ writeOut: write, writeErr: write });
  for (const command of commandsUnder(program)) command.configureOutput(program.configureOutput());
  const exit = vi.spyOn(process, 'exit').mockImplementation((status) => {
    throw status;
  });
  onTestFinished(() => exit.mockRestore());
  const status = await program.parseAsync(line.split(' '), { from: 'user' }).catch((thrown) => thrown);
  return { status, printed };
}

function commandsUnder(parent: Command): Command[] {
  return parent.commands.flatMap((command) => [command, ...commandsUnder(command)]);
}

test('every command has help with examples', async () => {
  const pathOf = ({ parent }: Command, name: string) => (parent?.parent ? `${parent.name()} ${name}` : name);
  for (const command of commandsUnder(createProgram()).filter((each) => each.name() !== 'help')) {
    const path = pathOf(command, command.name());
    expect(await exitOf(`help ${path}`), path).toEqual({
      status: 0,
      printed: expect.stringMatching(new RegExp(`^Usage: berth ${path}.*Examples:`, 's')),
    });
  }
});

test.for<[string, RegExp]>([
  ['launch', /unknown command.*"berth help" lists/s],
  ['help providers nothing', /unknown command 'providers nothing'/],
  ['simulate', /missing required argument.*"berth help simulate"/s],
  ['up --dmo', /--demo/],
  ['providers remove h1', /unknown command "remove".* delete/],
  ['hosts new h1 --cpus 1', /unknown command "new".* add/],
  ['aggregate create small', /unknown command "create".* set/],
  ['policy strategy=pack', /unknown command "strategy=pack".* set/],
  ['providers add h1 --cpu 1', /--cpus.*"berth help providers add"/s],
  ['boot web --cpus 1 --only=', /--only.*must not be empty/],
  ['watch --status placed,lost', /must be one of placed, /],
])('"%s" exits with 2, and suggests what to use instead', async ([line, message]) => {
  expect(await exitOf(line)).toEqual({ status: 2, printed: expect.stringMatching(message) });
});
