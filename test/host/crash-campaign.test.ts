// CAIRN_CRASHES is the number of kills, and CAIRN_SEED the first round's seed. `npm run test:crashes` makes 500.
import { instantsOf, ROUND_LENGTH } from '../support/crashes/instants.ts';
import { runRound } from '../support/crashes/round.ts';

function setting(name, usual) {
  const value = Number(process.env[name] || usual);
  if (Number.isSafeInteger(value) && value > 0) return value;
  throw new Error(`${name} must be a whole number above 0, not "${process.env[name]}".`);
}

describe('a host that is killed again and again', () => {
  let seed = setting('CAIRN_SEED', 1);
  const usual = process.env.npm_lifecycle_event === 'test:crashes' ? 500 : ROUND_LENGTH;
  for (let left = setting('CAIRN_CRASHES', usual); left > 0; left -= ROUND_LENGTH, seed++) {
    const instants = instantsOf(seed, left);
    it(`loses and repeats nothing at ${instants.length} instants of seed ${seed}`, () => runRound(instants)).timeout(
      120_000,
    );
  }
});
