import { Command } from 'commander';
import { type SettingName, Settings } from './settings.ts';

export function settingsOf(values: Partial<Record<SettingName, string>>): Settings {
  const command = new Command();
  for (const [name, value] of Object.entries(values)) command.setOptionValue(name, value);
  return new Settings(command);
}
