/** In tokens, for a model whose window nobody states. */
export const ASSUMED_WINDOW = 128_000;
