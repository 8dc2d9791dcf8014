import type { Command } from 'commander';

/** Adds examples to a command's help. Each is a command line without the leading `berth`. */
export function withExamples(command: Command, examples: readonly string[]): Command {
  const lines = examples.map((example) => `  berth ${example}`);
  return command.addHelpText('after', ['', 'Examples:', ...lines].join('\n'));
}

/** Replaces Commander's help command, which reads only one word and so can't show `providers add`. */
export function addHelp(program: Command): void {
  program
    .command('help')
    .description("show a command's flags, with examples")
    .argument('[command...]')
    .action((words: string[]) => words.reduce(subcommandOf, program).help());
  program.commands.forEach(suggestHelpAfterErrors);
}

export function subcommandNamed(parent: Command, word: string): Command | undefined {
  return parent.commands.find((each) => [each.name(), ...each.aliases()].includes(word));
}

function subcommandOf(parent: Command, word: string): Command {
  const path = [...commandPathOf(parent), word].join(' ');
  return subcommandNamed(parent, word) ?? parent.error(`error: unknown command '${path}'`);
}

function suggestHelpAfterErrors(command: Command): void {
  command.showHelpAfterError(`"${['berth help', ...commandPathOf(command)].join(' ')}" has examples.`);
  command.commands.forEach(suggestHelpAfterErrors);
}

/** Returns the words between `berth` and the command's arguments, such as `providers add`. */
function commandPathOf(command: Command): string[] {
  return command.parent ? [...commandPathOf(command.parent), command.name()] : [];
}
