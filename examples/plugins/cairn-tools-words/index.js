export default [
  {
    name: 'count_words',
    description: 'Count the words of a text, and give the most frequent.',
    input: {
      type: 'object',
      properties: { text: { type: 'string' }, top: { type: 'integer', minimum: 1, default: 3 } },
      required: ['text'],
    },
    readOnly: true,
    run({ text, top }) {
      const words = text.toLowerCase().match(/[\p{L}\p{N}']+/gu) ?? [];
      const counts = new Map();
      for (const word of words) counts.set(word, (counts.get(word) ?? 0) + 1);
      const frequent = [...counts].toSorted((a, b) => b[1] - a[1]).slice(0, top);
      return { words: words.length, frequent: Object.fromEntries(frequent) };
    },
  },
];
