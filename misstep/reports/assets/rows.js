// The selection, and its list. Users' text reaches the page only as text nodes, never as markup.
const PAGE_ROWS = 25;
const SHORT = 300; // characters; a longer explanation is folded away beneath its evidence
const titles = () => ({
  category: "Category", pattern: "Pattern", family: "Family", ...groupings,
  batch: "Batch", position: "Step", unassigned_reason: "No category because",
  second_category: "Second fault",
});
const LABELS = ["family", "category", "pattern", "unassigned_reason"]; // each may rule out another
const ORDERS = {
  shuffled: (place) => place, // the page holds its rows in the order in which they were sampled
  doubt: (place) => rows.confidence[place] ?? 2, // rows with no category go last
};

let filters = {}; // column: value
let lassoed = null; // the places of rows that were picked, as on the map
let pickedAs = "picked on the map";
let matches = everyRow;
// `misstep review` sets these, to add its controls to each listed row and to each new list.
const hooks = { row() {}, listed() {} };

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children.filter(Boolean));
  return made;
}

const counted = (number) => `${number.toLocaleString("en")} ${number === 1 ? "row" : "rows"}`;
const searchText = () => $("#search")?.value.trim() ?? "";
const searchWords = () => searchText().toLowerCase().split(/\s+/).filter(Boolean);
const has = (place, column, value) => (rows[column][place] ?? standIns.noCategory) === value;
const isFiltered = () => Boolean(lassoed || searchText() || Object.keys(filters).length);

function placesOf(numbers) {
  const wanted = new Set(numbers);
  return everyRow.filter((place) => wanted.has(rows.row[place]));
}

function swatchOf(category) {
  const swatch = element("span", "swatch");
  swatch.style.background = colours[category ?? standIns.noCategory];
  return swatch;
}

function describe(place, longest) {
  const category = rows.category[place];
  const details = [
    nameOf("unassigned_reason", rows.unassigned_reason[place]),
    ...Object.keys(groupings).map((column) => rows[column][place]).filter((v) => v !== standIns.notGiven),
    rows.id[place] ? element("span", "id", rows.id[place]) : `row ${rows.row[place]}`,
    rows.step_number[place] !== null && `step ${rows.step_number[place]}`,
  ];
  const name = element("b", "", nameOf("category", category) ?? "No category");
  const aside = element("span", "aside", ...details.filter(Boolean).flatMap((part) => [" · ", part]).slice(1));
  const second = rows.second_category[place];
  const also = second && element("span", "aside second", `Also: ${nameOf("category", second)}`);
  return [element("div", "", swatchOf(category), name, also, aside), quoted(place, longest)];
}

// With a `longest`, there is room for the evidence alone.
function quoted(place, longest) {
  const text = rows.explanation[place] ?? "";
  const evidence = rows.evidence[place] ?? text;
  if (longest) return element("p", "", evidence.length > longest ? `${evidence.slice(0, longest)}…` : evidence);
  const whole = element("p", "", ...marked(text, evidence));
  if (text.length <= SHORT || evidence === text) return whole;
  const folded = element("details", "whole", element("summary", "", "The whole explanation"), whole);
  return element("div", "", element("p", "", evidence), folded);
}

function listMore(more = PAGE_ROWS) {
  const listed = $("#list").children.length;
  $("#list").append(...matches.slice(listed, listed + more).map((place) => {
    const step = rows.step[place] && element("p", "step", element("b", "", "The step "), rows.step[place]);
    const row = markMatches(element("li", "row", ...describe(place), step), searchWords());
    hooks.row(row, place);
    return row;
  }));
  $("#more").hidden = listed + more >= matches.length;
}

function findMatches() {
  const words = searchWords();
  if (words.length) {
    searchable ??= rows.row.map((_, place) =>
      [rows.explanation[place], rows.evidence[place], rows.step[place], rows.id[place]].join("\n").toLowerCase());
  }
  const wanted = Object.entries(filters);
  const found = everyRow.filter((place) =>
    (!lassoed || lassoed.has(place))
    && wanted.every(([column, value]) => has(place, column, value))
    && words.every((word) => searchable[place].includes(word)));
  const key = ORDERS[$("#order").value];
  return key ? found.sort((a, b) => key(a) - key(b)) : found;
}

function refresh() {
  listMatches();
  highlightMap();
}

function listMatches(length = PAGE_ROWS) {
  matches = findMatches();
  const chosen = [
    ...Object.entries(filters).map(([column, value]) => nameOf(column, value)),
    searchText() && `“${searchText()}”`,
    lassoed && pickedAs,
  ].filter(Boolean);
  const summary = [counted(matches.length) + (isSample ? " of the sample" : ""), ...chosen].join(" · ");
  $("#count").textContent = $("#selection span").textContent = summary;
  $("#selection").hidden = !isFiltered();
  for (const select of $$("#filters select")) select.value = filters[select.name] ?? "";
  $("#list").replaceChildren();
  listMore(length);
  $("#picked")?.replaceChildren(
    element("p", "note", isFiltered() ? summary : "Nothing is selected. Some of the rows:"),
    element("ol", "", ...matches.slice(0, PAGE_ROWS).map((place) =>
      markMatches(element("li", "row", ...describe(place, 300)), searchWords()))),
  );
  writeAddress();
  hooks.listed();
}

function select(wanted, places = null, search = $("#search")?.value, how = "picked on the map") {
  pickedAs = how;
  filters = { ...wanted };
  if (filters.category === standIns.fitsNothing) {
    delete filters.category;
    filters.unassigned_reason = "fits_nothing";
  }
  if (filters.category === standIns.anyMistake) delete filters.category;
  lassoed = places && new Set(places);
  if ($("#search")) $("#search").value = search;
  refresh();
}

// The latest choice wins: a category replaces a family that it is not in.
function dropRuledOut(chosen) {
  const own = everyRow.filter((place) => has(place, chosen, filters[chosen]));
  for (const column of LABELS) {
    if (!own.some((place) => has(place, column, filters[column]))) delete filters[column];
  }
}

function addFilter(column) {
  const present = new Set(rows[column].map((value) => value ?? standIns.noCategory));
  const values = column in names ? Object.keys(names[column]) : [...present].sort();
  const offered = [...values, ...(column === "category" ? [standIns.noCategory] : [])]
    .filter((value) => present.has(value) || filters[column] === value);
  if (offered.length < (column === "unassigned_reason" ? 1 : 2)) return;
  const options = offered.map((value) => new Option(nameOf(column, value), value));
  const menu = Object.assign(element("select", "", new Option("All", ""), ...options), { name: column });
  menu.onchange = () => {
    if (column === "category") delete filters.pattern;
    if (menu.value) filters[column] = menu.value;
    else delete filters[column];
    if (menu.value && LABELS.includes(column)) dropRuledOut(column);
    refresh();
  };
  $("#filters").append(element("label", "", element("span", "sentence", titles()[column]), menu));
}

function buildFilters() {
  for (const label of $$("#filters label:not(.search)")) label.remove();
  ["category", "family", ...Object.keys(groupings), "batch", "position", "unassigned_reason"].forEach(addFilter);
}

// Clicks are caught on the document, so that they also work in sections that are replaced.
function onClick(selector, act) {
  document.addEventListener("click", ({ target }) => {
    const clicked = target.closest(selector);
    if (clicked) act(clicked);
  });
}

onClick('a[href^="#category-"]', (link) => {
  document.getElementById(link.getAttribute("href").slice(1)).open = true;
});
if ($("#rows")) {
  let origin; // where the keyboard goes back to when the bar of the selection closes
  onClick("[data-category], [data-second_category], [data-batch], [data-unassigned_reason]", (button) => {
    origin = button;
    select(button.dataset);
    $("#selection a").focus(); // the keyboard is then one key from the rows
  });
  const clear = () => {
    if ($("#selection").contains(document.activeElement)) origin?.focus({ preventScroll: true });
    origin = null;
    select({}, null, "");
  };
  onClick("[data-clear]", clear);
  $("#selection").onkeydown = ({ key }) => { if (key === "Escape") clear(); };
  $("#search")?.addEventListener("input", refresh);
  $("#order").onchange = refresh;
  $("#more").onclick = () => listMore();
  $("#download").onclick = download;
}
