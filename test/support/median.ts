export const median = (all) => all.toSorted((a, b) => a - b)[Math.floor(all.length / 2)];
