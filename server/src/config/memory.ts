// Memory, as config and an agent's definition spell it.
import * as z from 'zod';
import { BlockName, BlockScope, MAX_BLOCK_TOKENS, Overflow } from '../../../protocol/methods/blocks.ts';
import { Count, KeyVariable, Text } from './values.ts';

const MAX_BLOCKS = 100;

const Days = z.number().positive().max(36_500);

/** What a block may say for itself, and `memory` for all of them. */
const overflowing = {
  on_overflow: Overflow.describe("What becomes of a full block's old text. `summarize_and_archive` by default."),
  summary_token_limit: Count.describe('The longest summary of a full block. By default, half its size.'),
};

export const Block = z
  .strictObject({
    description: Text.max(1000).describe('Tells the model what belongs in it.'),
    size: Count.max(MAX_BLOCK_TOKENS).describe('In tokens. 500 by default.'),
    priority: z.number().describe('When the prompt has no room for all blocks, the lowest is left out first.'),
    initial: z
      .string()
      .max(MAX_BLOCK_TOKENS * 4)
      .describe('Its text until the first write.'),
    scope: BlockScope.describe("Whose it is. By default `project` in config, and `agent` in an agent's definition."),
    enabled: z.boolean().describe('With false, it is left out of the prompt.'),
    ttl_days: Days.describe('What the model appends is taken out again after this many days.'),
    ...overflowing,
  })
  .partial()
  .extend({ name: BlockName.describe('Up to 64 letters, digits, `_` and `-`.') });
export type Block = z.infer<typeof Block>;

export const Blocks = z.array(Block).max(MAX_BLOCKS);

/** In `embedding_model`, the provider that stands for a model on this machine. */
export const LOCAL_EMBEDDINGS = 'onnx';
const FOLDER_OR_REPOSITORY = /^(?:~?[/\\].|[a-z]:[/\\]|\w[\w.-]*\/\w[\w.-]*$)/i;

const EmbeddingModel = Text.regex(
  /^[^/]+\/./,
  'must be provider/model, such as openai/text-embedding-3-small or onnx/Xenova/all-MiniLM-L6-v2',
).refine(
  (name) =>
    !name.startsWith(`${LOCAL_EMBEDDINGS}/`) || FOLDER_OR_REPOSITORY.test(name.slice(LOCAL_EMBEDDINGS.length + 1)),
  'must be onnx/OWNER/NAME for a model on the hub, or onnx/ and then a folder that starts with / or ~/',
);

export const Qdrant = z.strictObject({
  url: z
    .url({ protocol: /^https?$/, error: 'must be an http or https URL, such as http://127.0.0.1:6333', abort: true })
    .refine((url) => !new URL(url).password, 'must hold no password. Name the key with api_key_env')
    .describe('Such as `http://127.0.0.1:6333`.'),
  api_key_env: KeyVariable.optional().describe('The environment variable that holds the key.'),
  collection: Text.regex(/^\w[\w.-]{0,200}$/, 'must be letters, digits, ".", "-" and "_"')
    .default('cairn')
    .describe('Its name on the server. `cairn` by default.'),
  size: Count.optional().describe('Of a vector. By default, what the model gives.'),
});
export type Qdrant = z.infer<typeof Qdrant>;

export const MemorySettings = z
  .strictObject({
    blocks: Blocks.describe('Texts that are in every prompt, and that the model keeps up to date.'),
    ...overflowing,
    extract_facts: z.boolean().describe('Whether a compaction archives facts from what it drops. On by default.'),
    ttl_days: Days.describe('What the model archives is forgotten after this many days.'),
    retrieval_k: Count.max(500).describe('How many memories a search gives. 10 by default.'),
    embedding_model: EmbeddingModel.describe(
      'For search by meaning: provider/model, or one that runs here, such as `onnx/Xenova/all-MiniLM-L6-v2`.',
    ),
    score_threshold: z
      .number()
      .min(0)
      .max(1)
      .describe('The least cosine at which a memory is near in meaning. 0.2 by default.'),
    qdrant: Qdrant.describe('A Qdrant server to hold the vectors.'),
  })
  .partial()
  .describe('What is remembered from one session to the next, and how it is searched.');
export type MemorySettings = z.infer<typeof MemorySettings>;
