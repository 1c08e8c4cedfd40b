// What is known of a model: config's word beats the server's, which beats the bundled catalogue's.
import type { Capabilities, ProviderType } from '../../../protocol/methods/models.ts';
import type { Price, VirtualModel } from '../config/models.ts';

// Anthropic bills a write to its five-minute cache at this multiple of the input price.
const ANTHROPIC_CACHE_WRITE = 1.25;

export interface Facts {
  contextWindow?: number;
  /** More than this cannot be configured. */
  largestWindow?: number;
  price?: Price;
  capabilities?: Capabilities;
  /** The levels of reasoning that it takes by name, from a server that says. */
  efforts?: string[];
}

/** It may ask the server, so it is called only when the answer matters. */
export type LookUp = (signal: AbortSignal) => Promise<Facts>;

/** From the bundled catalogue, which knows hosted models only. */
export async function publishedFacts(type: ProviderType, modelId: string): Promise<Facts> {
  // An editor's model is paid for by a subscription, whatever its maker charges.
  if (type === 'ollama' || type === 'vscode' || type === 'scripted') return {};
  const { MODEL_CONFIGS } = await import('llm-zoo');
  // A model has one entry with thinking, and one without.
  const entries = Object.values(MODEL_CONFIGS).filter((each) =>
    [each.fullName, each.shortName, each.openrouterFullName].includes(modelId),
  );
  if (!entries[0]) return {};
  const { inputPrice: input, outputPrice: output, capabilities: its, contextWindow } = entries[0];
  const cacheWrite = modelId.includes('claude') ? input * ANTHROPIC_CACHE_WRITE : input;
  return {
    contextWindow,
    price: { input, output, cache_read: input * its.cacheDiscountFactor, cache_write: cacheWrite },
    capabilities: {
      tools: its.supportsFunctionCalling,
      images: its.supportsVision,
      pdfs: its.supportsNativePdf,
      reasoning: entries.some((each) => each.capabilities.supportsReasoning),
    },
  };
}

export function combineFacts(type: ProviderType, virtual: VirtualModel, served: Facts, published: Facts): Facts {
  const window = virtual.context_window ?? served.contextWindow ?? published.contextWindow;
  const takes = (key: keyof Capabilities): boolean | undefined =>
    served.capabilities?.[key] ?? published.capabilities?.[key];
  return {
    contextWindow: window && Math.min(window, served.largestWindow ?? Infinity),
    price: virtual.price ?? served.price ?? published.price,
    efforts: served.efforts,
    capabilities: {
      tools: takes('tools'),
      images: takes('images'),
      pdfs: takes('pdfs'),
      reasoning: takes('reasoning'),
      ...virtual.capabilities,
      // Its API has no place for one.
      ...(type === 'ollama' && { pdfs: false }),
    },
  };
}
