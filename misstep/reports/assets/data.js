// What the page carries. The scripts are joined into one module, with this one first.
const $ = (selector) => document.querySelector(selector);
const $$ = (selector) => [...document.querySelectorAll(selector)];

// `misstep review` replaces these after an edit, so they are no constants.
let { figures, names, colours, groupings, standIns, lastStep, isSample } = await unpack("#packed-data");
const rows = {}; // one array for each column. A row's index in them is its "place".
let everyRow; // the places, in the input's order
let searchable; // the rows' texts in lower case, made at the first search
setColumns(await unpack("#packed-rows"));

function setColumns(columns) {
  Object.assign(rows, columns);
  if (columns.row) everyRow = rows.row.map((_, place) => place).sort((a, b) => rows.row[a] - rows.row[b]);
  if (columns.step_number) {
    rows.position = rows.step_number.map((step) => (step === null ? null : String(Math.min(step, lastStep))));
  }
  if (columns.evidence) {
    rows.evidence = rows.evidence.map((text, place) => (text === "" ? rows.explanation[place] : text));
    searchable = null;
  }
}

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
