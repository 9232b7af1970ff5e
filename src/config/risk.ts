/** Lowest first. */
export const RISKS = ["none", "routine", "review", "blocked"] as const;
export type Risk = (typeof RISKS)[number];

export const isAbove = (risk: Risk, limit: Risk): boolean => RISKS.indexOf(risk) > RISKS.indexOf(limit);

export const highestRisk = (risks: Risk[]): Risk => RISKS.findLast((risk) => risks.includes(risk)) ?? "none";
