// Marks, within an explanation, the sentences that state its fault.
const SENTENCE_GAP = /((?<=[.!?]["”’')*]{0,3})\s+|\n|(?<=[。！？]))/;

// Text nodes and marks. If all of it is evidence, no part stands out.
function marked(text, evidence) {
  if (!evidence) return [text];
  const parts = text.split(SENTENCE_GAP);
  const [first] = evidence.split(SENTENCE_GAP); // it may have lost a stock opening
  const hasWords = (part) => /\p{L}{2}/u.test(part);
  const states = (part) => hasWords(part) && (evidence.includes(part.trim()) || part.endsWith(first));
  if (parts.filter(hasWords).every(states)) return [text];
  return parts.map((part) => (states(part) ? element("mark", "", part) : part));
}

for (const quote of $$("[data-evidence]")) {
  quote.replaceChildren(...marked(quote.textContent, quote.dataset.evidence));
}
