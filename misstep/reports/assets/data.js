// What the page carries. The scripts are joined into one module, with this one first.
const $ = (selector) => document.querySelector(selector);
const $$ = (selector) => [...document.querySelectorAll(selector)];

const { figures, names, colours, groupings, standIns, lastStep, isSample } = await unpack("#packed-data");
const rows = await unpack("#packed-rows"); // one array for each column
rows.position = rows.step_number.map((step) => (step === null ? null : String(Math.min(step, lastStep))));
rows.evidence = rows.evidence.map((text, place) => (text === "" ? rows.explanation[place] : text));

const nameOf = (column, value) =>
  Object.hasOwn(names[column] ?? {}, value) ? names[column][value] : value;

function unpack(selector) {
  const bytes = decoded($(selector).textContent);
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"))).json();
}

function decoded(base64) {
  if (Uint8Array.fromBase64) return Uint8Array.fromBase64(base64); // not in browsers before 2025
  const binary = atob(base64);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  return bytes;
}
