import type { Command } from 'commander';

/** Each example is what follows `berth`. */
export function withExamples(command: Command, examples: readonly string[]): Command {
  const lines = examples.map((example) => `  berth ${example}`);
  return command.addHelpText('after', ['', 'Examples:', ...lines].join('\n'));
}

/** Commander's own help command reads one word only, and so can't reach `providers add`. */
export function addHelp(program: Command): void {
  program
    .command('help')
    .description("show a command's flags, with examples")
    .argument('[command...]')
    .action((words: string[]) => words.reduce(subcommandOf, program).help());
  program.commands.forEach(pointToHelp);
}

export function subcommandNamed(parent: Command, word: string): Command | undefined {
  return parent.commands.find((each) => [each.name(), ...each.aliases()].includes(word));
}

function subcommandOf(parent: Command, word: string): Command {
  return (
    subcommandNamed(parent, word) ??
    parent.error(`error: unknown command '${[...wordsOf(parent), word].join(' ')}'`)
  );
}

function pointToHelp(command: Command): void {
  command.showHelpAfterError(`"${['berth help', ...wordsOf(command)].join(' ')}" has examples.`);
  command.commands.forEach(pointToHelp);
}

/** What is typed between `berth` and the command's arguments. */
function wordsOf(command: Command): string[] {
  return command.parent ? [...wordsOf(command.parent), command.name()] : [];
}
