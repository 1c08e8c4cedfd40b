import { Agents } from './agents.ts';
import { Blobs } from './blobs.ts';
import { Commands } from './commands.ts';
import { Database } from './database.ts';
import { Events } from './events.ts';
import { Folders } from './folders.ts';
import { Histories } from './histories.ts';
import { Inbox } from './inbox.ts';
import { InPlaceWrites, Processes } from './leftovers.ts';
import { MIGRATIONS } from './migrations.ts';
import { ReplayPlans } from './replays.ts';
import { Runs } from './runs.ts';
import { Search } from './search.ts';
import { Sessions } from './sessions.ts';
import { Trust } from './trust.ts';
import { Waits } from './waits.ts';

export interface Ledger {
  db: Database;
  blobs: Blobs;
  events: Events;
  histories: Histories;
  sessions: Sessions;
  search: Search;
  folders: Folders;
  runs: Runs;
  agents: Agents;
  waits: Waits;
  inbox: Inbox;
  replays: ReplayPlans;
  trust: Trust;
  commands: Commands;
  processes: Processes;
  writes: InPlaceWrites;
}

export function openLedger(path: string): Ledger {
  const db = new Database(path, MIGRATIONS);
  const blobs = new Blobs(db);
  const search = new Search(db);
  const events = new Events(db, blobs, search);
  return {
    db,
    blobs,
    events,
    histories: new Histories(events),
    sessions: new Sessions(db, search),
    search,
    folders: new Folders(db),
    runs: new Runs(db),
    agents: new Agents(db),
    waits: new Waits(db),
    inbox: new Inbox(db),
    replays: new ReplayPlans(db),
    trust: new Trust(db),
    commands: new Commands(db),
    processes: new Processes(db),
    writes: new InPlaceWrites(db),
  };
}
