// The queue that machines share: pg-boss, in the schema "cairn".
import { PgBoss, type JobAttempt } from 'pg-boss';
import * as z from 'zod';
import { CairnError } from '../../../protocol/errors.ts';
import { KEEP_SECONDS, MAX_PAUSE_SECONDS, type Claim, type Queue, type State } from './queue.ts';

const SCHEMA = 'cairn';
/** A claim that was not renewed for this long goes to another worker. */
const LEASE_SECONDS = 15;
const SUPERVISE_SECONDS = 2;

const LANE = {
  heartbeatSeconds: LEASE_SECONDS,
  expireInSeconds: 23 * 60 * 60,
  retentionSeconds: KEEP_SECONDS,
  deleteAfterSeconds: KEEP_SECONDS,
  // Those who take an entry count its attempts, so that giving up is a result like any other.
  retryLimit: 1000,
  retryDelay: 1,
  retryBackoff: true,
  retryDelayMax: MAX_PAUSE_SECONDS,
};

const CONNECTION = { max: 4, application_name: 'cairn', keepAlive: true, query_timeout: 120_000 };

const Standing = z.object({
  id: z.string(),
  state: z.enum(['created', 'retry', 'active', 'completed', 'cancelled', 'failed']),
  retry_count: z.int(),
});
const STATES: Record<z.infer<typeof Standing>['state'], State> = {
  created: 'queued',
  retry: 'queued',
  active: 'running',
  completed: 'done',
  cancelled: 'cancelled',
  failed: 'cancelled',
};

/** As text, because jsonb refuses a NUL or half a surrogate pair, and a command's output may hold either. */
const pack = (value: unknown): object => ({ json: JSON.stringify(value) });
const unpack = (stored: unknown): unknown => JSON.parse(z.object({ json: z.string() }).parse(stored).json);

/** pg-boss emits plain objects too, and a refused connection to a name with two addresses has only a code. */
const reasonOf = (error: unknown): string => String(Object(error).message || Object(error).code);

const attemptOf = ({ id, attempt }: Claim): JobAttempt => ({ id, retryCount: attempt - 1 });

/** Where a password's "/", "?" or "#" was not escaped, any part of the URL may be a piece of it. */
function nameOf(text: string): string {
  const url = URL.parse(text);
  return !url || (url.pathname + url.search + url.hash).includes('@')
    ? 'PostgreSQL'
    : `PostgreSQL at ${url.host}${url.pathname}`;
}

export async function openPostgresQueue(url: string, warn: (message: string) => void): Promise<Queue> {
  if (!/^postgres(ql)?:\/\//.test(url))
    throw new CairnError('invalid_params', "The queue's URL must be like postgres://USER@HOST/DATABASE.");
  const name = nameOf(url);
  const boss = new PgBoss({
    ...CONNECTION,
    connectionString: url,
    schema: SCHEMA,
    schedule: false,
    superviseIntervalSeconds: SUPERVISE_SECONDS,
    monitorIntervalSeconds: SUPERVISE_SECONDS,
  });
  boss.on('error', (error) => warn(`${name}: ${reasonOf(error)}`));
  try {
    await boss.start();
    for (const lane of ['jobs', 'deliveries']) await boss.createQueue(lane, LANE);
  } catch (error) {
    await boss.stop({ graceful: false }).catch(() => {});
    const reason = name === 'PostgreSQL' ? '' : ` ${reasonOf(error).replace(/\.?$/, '.')}`;
    const remedy = 'Check the server and the URL, in which a password must be percent-encoded.';
    throw new CairnError('storage_failed', `Cannot use ${name} as the queue.${reason} ${remedy}`);
  }
  const db = boss.getDb();
  async function jobs(columns: string, condition: string, ...values: unknown[]): Promise<Record<string, unknown>[]> {
    return (await db.executeSql(`SELECT ${columns} FROM ${SCHEMA}.job WHERE name = 'jobs' AND ${condition}`, values))
      .rows;
  }

  return {
    name,
    pollMs: 500,

    async add(id, job) {
      await boss.send('jobs', pack(job), { id });
    },

    async take(lane) {
      const [job] = await boss.fetch(lane);
      return job && { lane, id: job.id, attempt: job.retryCount + 1, data: unpack(job.data) };
    },

    renew: async (claim) => (await boss.touch(claim.lane, attemptOf(claim))).affected > 0,

    async finish(claim, result, delivery) {
      const transaction = await db.beginTransaction?.();
      if (!transaction) throw new Error('pg-boss has no transactions.');
      try {
        const within = { db: transaction.db };
        const { affected } = await boss.complete(claim.lane, attemptOf(claim), pack(result), within);
        if (affected > 0 && delivery) await boss.send('deliveries', pack(delivery), { id: claim.id, ...within });
        await transaction.commit();
        return affected > 0;
      } catch (error) {
        await transaction.rollback().catch(() => {});
        throw error;
      }
    },

    async retry(claim) {
      await boss.fail(claim.lane, attemptOf(claim));
    },

    async cancel(ids) {
      await boss.cancel('jobs', ids);
    },

    async states(ids) {
      const rows = z.array(Standing).parse(await jobs('id, state, retry_count', 'id = ANY($1::uuid[])', ids));
      return new Map(rows.map((row) => [row.id, { state: STATES[row.state], attempt: row.retry_count + 1 }]));
    },

    async result(id) {
      const [row] = await jobs('output', `id = $1 AND state = 'completed'`, id);
      return row && unpack(row.output);
    },

    length: async () => Number((await jobs('count(*) AS n', `state < 'active'`))[0]?.n),

    close: () => boss.stop({ graceful: false }),
  };
}
