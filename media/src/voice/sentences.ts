// From a reply's Markdown to the sentences that are said of it.
import { Lexer, type Token, type Tokens } from 'marked';

/** A longer span is code, and a shorter one a name that its sentence needs. */
const MAX_NAME_CHARACTERS = 40;
const ENDS_SENTENCE = /(?:(?<!^\s*\d+)[.!?…]["'”’)*_]*\s|[。！？]|\n\n)(?![^])/m;
/** The segmenter ends a sentence at any full stop before a capital. */
const ABBREVIATION = /(?<![\p{L}\p{N}.])(?:Dr|Mrs?|Ms|Prof|vs|cf|[eE]\.g|[iI]\.e)\. ?$/u;
const ENTITIES: Record<string, string> = { amp: '&', lt: '<', gt: '>', quot: '"' };

const segmenter = new Intl.Segmenter(undefined, { granularity: 'sentence' });

export interface Finished {
  sentences: string[];
  /** Pass it as `from` once the text has grown. */
  end: number;
}

/** While the text is `live`, its last sentence waits until that is seen to be whole. */
export function sentencesOf(markdown: string, live = false, from = 0): Finished {
  const tokens = Lexer.lex(markdown);
  // A table is a paragraph until its second line is whole.
  const last = tokens.at(-1);
  const mayBeTable = live && last?.type === 'paragraph' && last.raw.startsWith('|');
  const text = withoutSigns(wordsOf(mayBeTable ? tokens.slice(0, -1) : tokens));
  const found = split(text.slice(from));
  const hasEnded = ENDS_SENTENCE.test(markdown.slice(-200)) && !ABBREVIATION.test(found.at(-1)?.segment ?? '');
  const isWhole = !live || last?.type === 'code' || hasEnded;
  const held = isWhole ? undefined : found.pop();
  return {
    sentences: found.map(({ segment }) => segment.trim()).filter((it) => /[\p{L}\p{N}]/u.test(it)),
    end: held ? from + held.index : Math.max(from, text.length),
  };
}

function split(text: string): { segment: string; index: number }[] {
  const sentences: { segment: string; index: number }[] = [];
  let goesOn = false;
  for (const { segment, index } of segmenter.segment(text)) {
    const last = sentences.at(-1);
    if (goesOn && last) last.segment += segment;
    else sentences.push({ segment, index });
    goesOn = ABBREVIATION.test(segment);
  }
  return sentences;
}

function wordsOf(tokens: Token[] = []): string {
  return tokens.map(wordsOfToken).join('');
}

/** A line break in what it gives ends a sentence. */
function wordsOfToken(token: Token): string {
  switch (token.type) {
    case 'code':
    case 'def':
    case 'hr':
    case 'checkbox':
      return '';
    case 'space':
    case 'br':
      return '\n';
    case 'codespan':
      return token.text.length <= MAX_NAME_CHARACTERS ? token.text : '';
    case 'html':
      return /^\s*<(pre|script|style)\b/i.test(token.raw) ? '' : token.raw.replace(/<[^<>]*>/g, '');
    case 'list':
      return `\n${wordsOf(token.items)}`;
    case 'table':
      return [token.header, ...token.rows]
        .map((row: Tokens.TableCell[]) => `${row.map((cell) => wordsOf(cell.tokens)).join(', ')}\n`)
        .join('');
    case 'heading':
    case 'paragraph':
    case 'list_item':
      return `${wordsOf(token.tokens)}\n`;
    default:
      if ('tokens' in token && token.tokens) return wordsOf(token.tokens);
      // A paragraph may be wrapped in mid-sentence.
      return 'text' in token ? token.text.replaceAll('\n', ' ') : '';
  }
}

/** Also those of markup that is not closed yet, so that a place in the text stays where it is once that is. */
function withoutSigns(text: string): string {
  return text
    .replace(/&(amp|lt|gt|quot);/g, (_, name: string) => ENTITIES[name] ?? '')
    .replace(/https?:\/\/([^\s/]*[^\s/.,;:!?)])(?:\S*[^\s.,;:!?)])?/g, '$1')
    .replace(/(?<=[\p{L}\p{N}])_(?=[\p{L}\p{N}])/gu, ' ')
    .replace(/[*_~`|[\]\p{Emoji_Presentation}]/gu, '')
    .replace(/[^\S\n]+/g, ' ')
    .replace(/ ?\n\s*/g, '\n')
    .trim();
}
