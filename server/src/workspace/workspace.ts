// A run's view of the user's files.

/** A file or folder, after following links. It need not exist. */
export interface Place {
  /** Absolute and real. */
  path: string;
  /** For people and models: relative with forward slashes when inside the workspace, else absolute. */
  label: string;
  inside: boolean;
  /** The absolute path that it was named by, when that goes through a link. */
  alias?: string;
}

/** Text has no BOM, and keeps its own line endings. `null` means that there is no such file. */
export interface FileChange {
  place: Place;
  before: string | null;
  after: string;
}

/** The renaming of a file or, with no `to`, its deletion. `from` is the entry itself, even when that is a link. */
export interface FileMove {
  from: Place;
  to?: Place;
  /** What the file holds, or what the link says. */
  bytes: Buffer;
  /** Absent for a binary file or a link. */
  text?: string;
}

/** A file on its way to a model. */
export interface NewFile {
  name: string;
  /** A model reads text/plain (as UTF-8), application/pdf, and image/png, jpeg, gif or webp. No other is text or image. */
  mediaType: string;
  bytes: Uint8Array;
  /** A PDF's text. */
  text?: string;
}

/** A problem with a file or command that the model can act on. Its message goes to the model as the result. */
export class WorkspaceError extends Error {
  override readonly name: string = 'WorkspaceError';
}

export interface Workspace {
  /** The real path of its folder. */
  readonly root: string;
  /** Of files that have no BOM. */
  readonly encoding: string;
  locate(path: string): Place;
  /** As `locate`, but a link in the last part of the path is not followed. */
  locateEntry(path: string): Place;
  /** Whether it is a file that usually holds secrets, one of `files.secrets`, or one of Cairn's own. */
  isSecret(place: Place): boolean;
  /** The unsaved buffer, else the disk. Refuses a folder, a binary, a huge file, or one that would not round-trip. */
  readText(place: Place): Promise<string | null>;
  /** The same text in pieces, for a file of any size. `null` means that there is no such file. */
  streamText(place: Place): AsyncIterable<string> | Iterable<string> | null;
  /** Refuses now what `write` would refuse later: a read-only file, or text that its encoding cannot hold. */
  check(change: FileChange): Promise<void>;
  /**
   * Writes a change, to the unsaved buffer or else the disk. It writes nothing and gives `stale` unless the text is
   * still `before`. `journal` is called, at most once, before a write in place, which a crash could leave half done.
   */
  write(change: FileChange, journal: (bytes: Uint8Array) => void): Promise<'saved' | 'unsaved' | 'stale'>;
  /** Refuses now what `move` would refuse later. Undefined when there is no such file or link. */
  planMove(from: Place, to?: Place): FileMove | undefined;
  /** Refuses, and does nothing, unless the file still holds the move's bytes and the new path is still free. */
  move(move: FileMove): void;
  /** Files whose text in the editor differs from what a command would read. */
  unsaved(): Place[];
}

/** A write that would leave its file as it is. From a model that is a mistake, and from a program it is none. */
export class NoChange extends WorkspaceError {}

/** The workspace, or the folder of a command, was deleted or moved. */
export class FolderGone extends WorkspaceError {
  constructor(folder: string) {
    super(`The folder ${folder} no longer exists. Tell the user.`);
  }
}
