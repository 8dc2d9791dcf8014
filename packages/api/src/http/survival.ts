import { z } from 'zod';

const levelSurvival = z.object({
  level: z.string(),
  count: z.int().describe('How many domains are lost together.'),
  survives: z.boolean().describe('Whether a host was found for every instance, after every such loss.'),
  domains: z.int().describe('A host that lacks the level is a domain of its own.'),
  failing: z.int().describe('How many of the losses strand an instance.'),
  worst: z
    .object({
      lost: z.array(z.object({ level: z.string(), name: z.string() })),
      instances: z.int().describe('How many would have to restart.'),
      stranded: z.int().describe('How many of those have no host.'),
    })
    .optional()
    .describe('The loss that strands the most, and then the one that restarts the most.'),
});
export type LevelSurvival = z.output<typeof levelSurvival>;

export const survivalDocument = z.object({
  covers: z.enum(['all', 'non-preemptible']).describe('Under the policy `spare`, preemptible work gives way.'),
  ownWorkOnly: z
    .literal(true)
    .optional()
    .describe('The cell is shared with another scheduler, whose work is left out.'),
  levels: z.array(levelSurvival),
  unchecked: z.array(z.string()).optional().describe('The levels that there was no time for.'),
});
export type SurvivalDocument = z.output<typeof survivalDocument>;
