// The outcome of the survival check in words, for the CLI and the dashboard.
import { formatCount, formatList } from '../messages/text.ts';
import type { LevelSurvival } from './survival.ts';

export function describeSurvival({ survives, domains, failing, count, level, worst }: LevelSurvival): string {
  if (!worst) return 'yes';
  const lost = formatList(worst.lost.map((domain) => `${domain.level} ${domain.name}`));
  if (survives) return `yes; the worst is ${lost}, with ${formatCount(worst.instances, 'instance')} to restart`;
  const among = count === 1 ? `, for ${failing} of ${formatCount(domains, level)}` : '';
  return `NO${among}; the worst is ${lost}, which strands ${worst.stranded} of ${formatCount(worst.instances, 'instance')}`;
}

export function describeLoss({ level, count }: Pick<LevelSurvival, 'level' | 'count'>): string {
  return count === 1 ? `any one ${level}` : `any ${formatCount(count, level)}`;
}
