// Finding credentials in text. It goes by how they are issued and where they stand, never by how random a string
// looks: an export is replayed and rewound, so hashes, ids and code must come through whole.
import { isUtf8 } from 'node:buffer';
import type { Environment } from '../../../protocol/methods/host.ts';

export const MASKED = '[masked]';
/** In place of all that a redacted export leaves out. */
export const REDACTED = '[redacted]';

/** Not inside a word, though a colour code or an escape may end just before. */
const START = String.raw`(?:(?<![A-Za-z\d])(?<![A-Za-z\d][-_])|(?<=\\[nrt]|\[[\d;]{0,12}m|%[\dA-F]{2}))`;

const ISSUED = [
  /sk-(?=[\w-]{0,80}[A-Z\d])[\w-]{16,}/,
  /[sr]k_(?:live|test)_[A-Za-z\d]{16,}/,
  /(?:gh[pousr]|hf|npm|gsk|whsec|do[opr]_v1|shpat)_[A-Za-z\d]{24,}/,
  /github_pat_\w{22,}/,
  /(?:glpat|GOCSPX|pypi-AgE)-?[\w-]{20,}/,
  /(?:xai|pplx)-[A-Za-z\d]{32,}/,
  /(?:xox[abeprs]|xapp)-\d[A-Za-z\d-]{10,}/,
  /(?:AKIA|ASIA)[A-Z\d]{16}\b/,
  /AIza[\w-]{30,}/,
  /ya29\.[\w-]{20,}/,
  /SG\.[\w-]{20,100}\.[\w-]{30,}/,
  /eyJ[\w-]{8,1000}\.eyJ[\w-]{4,20000}\.[\w-]*/,
];
const ISSUED_TOKEN = new RegExp(`${START}(?:${ISSUED.map(({ source }) => source).join('|')})`, 'g');

/** Each has two groups: what leads up to the credential, and the credential. */
const PLACED = [
  /(:\/\/[^\s:/@"'\\]{0,100}:)(?![$<{%])([^\s/@"'\\]{1,200})(?=@)/g,
  /(\bBearer +)(?=[\w.~+/-]{0,80}\d)([\w.~+/-]{16,}=*)/gi,
  /(\bAuthorization["']?[:=] *["']?(?:Basic|Bearer|Token) +)([\w.~+/-]{12,}=*)/gi,
  /(\s--(?:password|token|api-key)[ =]['"]?)(?![$<{%[-])(?=\S{0,80}\d)([^\s'"\\]{6,200})/g,
  /(\bcurl\b[^\n]{0,200}? (?:-u|--user) ['"]?[\w.@-]{1,100}:)(?![$<{%[])([^\s'"\\]{3,200})/g,
  /(secret_access_key["']? ?[:=] ?["']?)([A-Za-z\d/+]{40})/gi,
  /(hooks\.slack\.com\/services\/)([A-Za-z\d/]{20,})/g,
];

const NAME =
  '(?:(?:api|access|secret|private|account)[-_]?key|secret|token|passw(?:or)?d|passphrase|_(?:key(?:_base)?|pass|pwd?|salt|credentials?))';
const LEAD = String.raw`(${NAME}(?:\\?["'])?[ \t]{0,20}(?::=|=>|[:=])[ \t]{0,20}(?:\\?["'])?)`;
const ASSIGNED = new RegExp(String.raw`${LEAD}([^\s"'\x60\\,;&(){}<>[\]]{6,500})(?=[\s"'\x60\\,;&]|$)`, 'gi');
/** The whole word, with the punctuation at which a value in code or in a URL would end. */
const ASSIGNED_WORD = new RegExp(
  String.raw`${LEAD}([^\s"'\x60\\]{5,500}[^\s"'\x60\\,;])(?=[,;]?(?:[\s"'\x60\\]|$))`,
  'gi',
);
/** As in a .env file or a shell. */
const VARIABLE = /^[A-Z_]+=$/;
const SECRET_NAME = new RegExp(`${NAME}$`, 'i');

const PRIVATE_KEY = /(-----BEGIN [A-Z\d ]{0,30}PRIVATE KEY(?: BLOCK)?-----)((?:(?!-----)[^]){0,16000})/g;
/** Line by line, so that a diff or a numbered listing of the key keeps its shape. */
const KEY_LINE = /(?<![A-Za-z\d/\\])[A-Za-z\d/][A-Za-z\d+/=]{15,}|(?<=\\n)[A-Za-z\d+/=]{16,}/g;

/** Tells `password = "hunter22"` and `TOKEN=abcdefgh` from `token = base64Token` and `secret: env.SECRET_2`. */
function isLiteral(lead: string, value: string): boolean {
  // A reference, a path, an address or a version.
  if (/^[$%/~.=]|:\/\/|^[\^v]?\d+\.\d+\./.test(value)) return false;
  if (/^\d+$/.test(value)) return /^_?p(ass|w)/i.test(lead);
  // Most keys in code are those of a map or a cache.
  if (/^_key\b/i.test(lead) && !VARIABLE.test(lead) && !/^(?=.*\d\D+\d)[^.:]{16,}$/.test(value)) return false;
  if (/^[A-Z]+(_[A-Z\d]+)+$/.test(value)) return false;
  if (/["']$/.test(lead)) return /[\d!@#^]/.test(value) || value.length >= 20;
  if (/^[A-Za-z_]\w{0,23}(\??\.[A-Za-z_]\w{0,23})+!?$/.test(value)) return false;
  return VARIABLE.test(lead) || /\d\D+\d|\d\d$/.test(value);
}

/** Tells `DB_PASS=ab(cd12!ef34` from `TOKEN=read(path)`, `token: "{{token1}}"` and `?TOKEN=abcdefgh&page=2`. */
function isPunctuatedLiteral(lead: string, value: string): boolean {
  if (!/[,;&(){}<>[\]]/.test(value) || /^(\[masked]|[[({<].*[\])}>]$)|\$[{(]|[&;,]\w+=/.test(value)) return false;
  if (/["']$/.test(lead)) return isLiteral(lead, value);
  // A call, an index or a type, which may go on past the word, or a name at the end of a list.
  if (/^[\w.?!]+[([<]([\w.]*|.*[\])>([]!?(\.\w+)*)$|^[A-Za-z_.]+[\])}]+$/.test(value)) return false;
  return (VARIABLE.test(lead) || (lead.endsWith(' ') && /\w[!@#^]+\w/.test(value))) && isLiteral(lead, value);
}

/** The values of the key variables, of the lent keys, and of any variable that is named like a secret. */
export function knownKeys({ variables, keys = {} }: Environment, keyVariables: readonly string[]): string[] {
  const named = Object.entries(variables).filter(
    ([name, value]) => keyVariables.includes(name) || (SECRET_NAME.test(name) && !value.startsWith('/')),
  );
  return (
    [...named, ...Object.entries(keys)]
      .map(([, value]) => value.trim().toWellFormed())
      // A keyless server is given a word, such as "ollama" or "EMPTY".
      .filter((value) => value.length >= (/\d/.test(value) ? 6 : 8))
      .flatMap((value) => [value, encodeURIComponent(value), JSON.stringify(value).slice(1, -1)])
  );
}

/** The lines of a secret file, and the values in them. A short one, such as a port, would be found all over. */
export function valuesIn(text: string): string[] {
  const lines = text.split('\n', 1000).map((line) => line.trim());
  const values = lines.map((line) => line.replace(/^[^=:]*[=:]\s*/, '').replaceAll(/^["']|["']?,?$/g, ''));
  return [...new Set([...lines, ...values])].filter((it) => it.length >= 8 && it.length <= 10_000);
}

export class Mask {
  readonly #keys: ReadonlySet<string>;

  constructor(keys: readonly string[]) {
    // The longest first, since one may hold another. A part of the word that hides them would be hidden for ever.
    this.#keys = new Set(keys.filter((key) => !MASKED.includes(key)).toSorted((a, b) => b.length - a.length));
  }

  with(keys: readonly string[] = []): Mask {
    return new Mask([...this.#keys, ...keys]);
  }

  text(text: string): string {
    return this.#replace(text, () => MASKED);
  }

  /** The value of a field, whose name may mark it as a credential. */
  named(name: string, value: string): string {
    return SECRET_NAME.test(name) && value ? MASKED : this.text(value);
  }

  /** A call's arguments. What is JSON stays JSON, and is spelled as before where it holds no credential. */
  json(json: string): string {
    const masked = json.replace(/"[^"\\]*(?:\\.[^"\\]*)*"?/gs, (literal) => {
      try {
        const text = String(JSON.parse(literal));
        const hidden = this.text(text);
        return hidden === text ? literal : JSON.stringify(hidden);
      } catch {
        return literal; // The model cut it short, or misspelled an escape.
      }
    });
    return this.text(masked);
  }

  /** What is not UTF-8 keeps its length, on which a binary format depends. */
  bytes(bytes: Buffer): Buffer {
    if (isUtf8(bytes) && !bytes.includes(0)) return Buffer.from(this.text(bytes.toString()));
    const masked = Buffer.from(bytes);
    const fill = (view: Buffer, encoding: 'latin1' | 'utf16le'): number =>
      view.write(
        this.#replace(view.toString(encoding), (found) => '*'.repeat(found.length)),
        encoding,
      );
    fill(masked, 'latin1');
    const pairs = masked.subarray(0, masked.length - (masked.length % 2));
    for (let order = 0; order < 2; order++) fill(pairs.swap16(), 'utf16le');
    return masked;
  }

  /** Until nothing changes, so that masking an export again leaves it as it is. */
  #replace(original: string, hide: (found: string) => string): string {
    let text = original;
    for (const key of this.#keys) text = text.replaceAll(key, hide);
    text = text.replace(ISSUED_TOKEN, hide);
    text = text.replace(
      PRIVATE_KEY,
      (_, header: string, body: string) =>
        header + body.replace(KEY_LINE, (line) => (line.length >= 60 || /\d/.test(line) ? hide(line) : line)),
    );
    for (const pattern of PLACED) text = text.replace(pattern, (_, lead: string, value: string) => lead + hide(value));
    text = text.replace(ASSIGNED_WORD, (all, lead: string, value: string) =>
      isPunctuatedLiteral(lead, value) ? lead + hide(value) : all,
    );
    text = text.replace(ASSIGNED, (all, lead: string, value: string) =>
      isLiteral(lead, value) ? lead + hide(value) : all,
    );
    return text === original ? text : this.#replace(text, hide);
  }
}
