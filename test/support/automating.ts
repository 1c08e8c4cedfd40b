// An automation, as a test drives it. `host` is a client, or anything else with `call`.
export async function automate(lab, host, definition) {
  const usual = { workspace: lab.workspace, name: 'Watch', task: { prompt: 'Look.' }, timeZone: 'UTC' };
  const created = await host.call('automation/create', {
    ...usual,
    trigger: { kind: 'daily', at: '09:00' },
    ...definition,
  });
  const call = (verb, params) => host.call(`automation/${verb}`, { automationId: created.id, ...params });
  /** Resolves with the automation once it passes. */
  async function until(check) {
    for (let after; ;) {
      after = (await host.call('automation/watch', { after })).cursor;
      const automation = await call('get');
      if (check(automation)) return automation;
    }
  }
  return {
    ...created,
    call,
    until,
    /** Resolves with the latest occurrence once it has this status, and is not `other`. */
    latest: async (status, other) =>
      (await until(({ latest }) => latest?.status === status && latest.id !== other?.id)).latest,
    /** The oldest first. */
    history: async () => (await call('occurrences', { limit: 500 })).items.toReversed(),
  };
}

export const newsOf = async (host) =>
  (await host.call('inbox/list', {})).items.toReversed().map(({ kind, text }) => `${kind}: ${text}`);
