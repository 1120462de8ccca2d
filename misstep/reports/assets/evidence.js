// Marks, within an explanation, the sentences that state its fault and the words searched for.
const SENTENCE_GAP = /((?<=[.!?]["”’')*]{0,3})\s+|\n|(?<=[。！？]))/;

// Text nodes and marks. If all of it is evidence, no part stands out.
function marked(text, evidence) {
  if (!evidence) return [text];
  const parts = text.split(SENTENCE_GAP);
  const hasWords = (part) => /\p{L}{2}/u.test(part);
  // A sentence may have lost its opening words, and gained a capital.
  const endings = evidence.toLowerCase().split(SENTENCE_GAP).filter(hasWords);
  const states = (part) => hasWords(part)
    && (evidence.includes(part.trim()) || endings.some((ending) => part.trim().toLowerCase().endsWith(ending)));
  if (parts.filter(hasWords).every(states)) return [text];
  return parts.map((part) => (states(part) ? element("mark", "", part) : part));
}

// A match that is folded away, and shows nowhere else in the row, is unfolded.
function markMatches(row, words) {
  if (!words.length) return row;
  const literals = words.toSorted((a, b) => b.length - a.length)
    .map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  const match = new RegExp(`(${literals.join("|")})`, "iu");
  for (const holder of row.querySelectorAll("p, p > mark, .id")) {
    for (const node of [...holder.childNodes].filter((child) => child instanceof Text)) {
      node.replaceWith(...node.data.split(match).map((part, n) => (n % 2 ? element("mark", "match", part) : part)));
    }
  }
  const folded = row.querySelector(".whole");
  const shown = [...row.querySelectorAll(".match:not(.whole *)")].map((mark) => mark.textContent.toLowerCase());
  if (folded?.querySelector(".match")) folded.open = !words.every((word) => shown.includes(word));
  return row;
}

function markExamples() {
  for (const quote of $$("[data-evidence]")) {
    quote.replaceChildren(...marked(quote.textContent, quote.dataset.evidence));
  }
}
