// Users' text reaches the page only as text nodes, never as markup.
const $ = (selector) => document.querySelector(selector);
const $$ = (selector) => [...document.querySelectorAll(selector)];
const { figures, names, colours, groupings, lastStep, isSample } = await unpack("#packed-data");
const PAGE_ROWS = 25;
const NO_CATEGORY = "(no category)";
// Where a spreadsheet would see a formula start: at a cell's start, or, if it splits cells at
// semicolons and so misses the quotes, at a call after one of those or after a line break.
const FORMULA = /^(?=\s*[=+\-@]|[\t\r])|[;\r\n](?=[=+\-@][^;\r\n]*[(|])/g;
const TITLES = {
  category: "Category", pattern: "Pattern", family: "Family", ...groupings,
  batch: "Batch", position: "Step", unassigned_reason: "No category because",
};

const rows = await unpack("#packed-rows"); // one array for each column
const everyRow = rows.row.map((_, place) => place).sort((a, b) => rows.row[a] - rows.row[b]);
rows.position = rows.step_number.map((step) => step && String(Math.min(step, lastStep)));
let filters = {}; // column: value
let lassoed = null; // the places of the rows picked on the map
let matches = everyRow;
let searchable; // the rows in lower case, made at the first search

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

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children.filter(Boolean));
  return made;
}

const nameOf = (column, value) =>
  Object.hasOwn(names[column] ?? {}, value) ? names[column][value] : value;
const counted = (number) => `${number.toLocaleString("en")} ${number === 1 ? "row" : "rows"}`;
const searchText = () => $("#search")?.value.trim() ?? "";
const isFiltered = () => Boolean(lassoed || searchText() || Object.keys(filters).length);

// Rows

function describe(place, longest = Infinity) {
  const category = rows.category[place];
  const swatch = element("span", "swatch");
  swatch.style.background = category ? colours[category] : "#a3abb6";
  const details = [
    nameOf("unassigned_reason", rows.unassigned_reason[place]),
    ...Object.keys(groupings).map((column) => rows[column][place]).filter((v) => v !== "(not given)"),
    rows.id[place] ?? `row ${rows.row[place]}`,
    rows.step_number[place] && `step ${rows.step_number[place]}`,
  ];
  const name = element("b", "", nameOf("category", category) ?? "No category");
  const aside = element("span", "aside", details.filter(Boolean).join(" · "));
  const text = rows.explanation[place] ?? "";
  return [
    element("div", "", swatch, name, aside),
    element("p", "", text.length > longest ? `${text.slice(0, longest)}…` : text),
  ];
}

function listMore() {
  const listed = $("#list").children.length;
  $("#list").append(...matches.slice(listed, listed + PAGE_ROWS).map((place) => {
    const step = rows.step[place] && element("p", "step", element("b", "", "Step "), rows.step[place]);
    return element("li", "row", ...describe(place), step);
  }));
  $("#more").hidden = listed + PAGE_ROWS >= matches.length;
}

function findMatches() {
  const words = searchText().toLowerCase().split(/\s+/).filter(Boolean);
  if (words.length) {
    searchable ??= rows.row.map((_, place) =>
      [rows.explanation[place], rows.step[place], rows.id[place]].join("\n").toLowerCase());
  }
  const wanted = Object.entries(filters);
  return everyRow.filter((place) =>
    (!lassoed || lassoed.has(place))
    && wanted.every(([column, value]) => (rows[column][place] ?? NO_CATEGORY) === value)
    && words.every((word) => searchable[place].includes(word)));
}

function refresh() {
  matches = findMatches();
  const chosen = [
    ...Object.entries(filters).map(([column, value]) =>
      column === "position" ? `step ${value}` : nameOf(column, value)),
    searchText() && `“${searchText()}”`,
    lassoed && "picked on the map",
  ].filter(Boolean);
  const summary = [counted(matches.length) + (isSample ? " of the sample" : ""), ...chosen].join(" · ");
  $("#count").textContent = $("#selection span").textContent = summary;
  $("#selection").hidden = !isFiltered();
  for (const select of $$("#filters select")) select.value = filters[select.name] ?? "";
  $("#list").replaceChildren();
  listMore();
  $("#picked")?.replaceChildren(
    element("p", "note", isFiltered() ? summary : "Nothing is selected. Some of the rows:"),
    element("ol", "", ...matches.slice(0, PAGE_ROWS).map((place) =>
      element("li", "row", ...describe(place, 300)))),
  );
  highlightMap();
}

function select(wanted, places = null) {
  filters = { ...wanted };
  if (filters.category === "(fits nothing)") {
    delete filters.category;
    filters.unassigned_reason = "fits_nothing";
  }
  if (filters.category === "(any mistake)") delete filters.category;
  lassoed = places && new Set(places);
  if ($("#search")) $("#search").value = "";
  refresh();
}

function addFilter(column) {
  const present = new Set(rows[column].map((value) => value ?? NO_CATEGORY));
  const values = column in names ? Object.keys(names[column]) : [...present].sort();
  const offered = [...values, ...(column === "category" ? [NO_CATEGORY] : [])]
    .filter((value) => present.has(value));
  if (offered.length < (column === "unassigned_reason" ? 1 : 2)) return;
  const options = offered.map((value) => new Option(nameOf(column, value), value));
  const menu = Object.assign(element("select", "", new Option("All", ""), ...options), { name: column });
  menu.onchange = () => {
    if (column === "category") delete filters.pattern;
    if (menu.value) filters[column] = menu.value;
    else delete filters[column];
    refresh();
  };
  $("#filters").append(element("label", "", element("span", "sentence", TITLES[column]), menu));
}

function csvCell(value) {
  if (typeof value !== "string") return value ?? "";
  const inert = value.replace(FORMULA, "$&'");
  return `"${inert.replaceAll('"', '""')}"`;
}

function headerOf(column) {
  const name = groupings[column];
  return name === undefined ? column : (Object.hasOwn(rows, name) ? "input_" : "") + name;
}

function download() {
  const columns = Object.keys(rows).filter((column) =>
    column !== "position" && rows[column].some((value) => value !== null));
  const lines = [
    columns.map(headerOf),
    ...matches.map((place) => columns.map((column) => rows[column][place])),
  ].map((cells) => `${cells.map(csvCell).join(",")}\r\n`);
  // The byte order mark makes Excel read it as UTF-8.
  const href = URL.createObjectURL(new Blob(["\ufeff", ...lines], { type: "text/csv" }));
  Object.assign(element("a", ""), { href, download: "misstep-rows.csv" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

// Charts

async function draw(chart) {
  const { data, layout } = structuredClone(figures[chart.dataset.figure]);
  const isMap = chart.id === "map-chart";
  const isNew = !chart.data;
  chart.style.height = `${layout.height}px`;
  chart.style.minWidth = `${layout.meta?.min_width ?? 0}px`;
  delete layout.meta; // with it, Plotly would fill in any %{...} in a user's labels
  if (isMap && chart.clientWidth < 680) { // the names would collide, so a legend gives them
    Object.assign(layout, { annotations: [], showlegend: true });
  }
  await Plotly.react(chart, data, layout, {
    responsive: true,
    showSendToCloud: false,
    displaylogo: false,
    displayModeBar: isMap,
    modeBarButtons: [["lasso2d", "zoom2d", "pan2d", "resetScale2d"]],
  });
  if (isNew) (isMap ? linkMap : linkChart)(chart);
  if (isMap && isFiltered()) highlightMap();
}

function linkChart(chart) {
  const choose = ({ points: [point] }) => {
    if (point.customdata) select(point.customdata);
    return false; // keeps the treemap from zooming
  };
  chart.on(chart.data[0].type === "treemap" ? "plotly_treemapclick" : "plotly_click", choose);
}

function linkMap(chart) {
  const tooltip = $("#tooltip");
  const pick = (event) => {
    if (event?.points.length) select({}, event.points.map((point) => point.customdata));
  };
  chart.on("plotly_click", pick);
  chart.on("plotly_selected", pick);
  chart.on("plotly_deselect", () => select({}));
  chart.on("plotly_unhover", () => { tooltip.hidden = true; });
  chart.on("plotly_hover", ({ points: [point], event }) => {
    tooltip.replaceChildren(...describe(point.customdata, 400));
    tooltip.hidden = false;
    if (!event) return;
    const within = (at, size, room) => `${Math.max(0, at + size + 16 > room ? at - size - 12 : at + 12)}px`;
    tooltip.style.left = within(event.clientX, tooltip.offsetWidth, innerWidth);
    tooltip.style.top = within(event.clientY, tooltip.offsetHeight, innerHeight);
  });
}

function highlightMap() {
  const chart = $("#map-chart");
  if (!chart?.data) return;
  const matching = new Set(matches);
  const selectedpoints = chart.data.map(({ customdata }) =>
    isFiltered() ? customdata.flatMap((place, point) => (matching.has(place) ? [point] : [])) : null);
  Plotly.update(chart, { selectedpoints }, lassoed ? {} : { selections: [] });
}

// Wiring

// Charts are drawn as they come near the window, so that the page is usable at once.
const painted = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
let queue = Promise.resolve();
const nearWindow = new IntersectionObserver((entries) => {
  for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
    nearWindow.unobserve(target);
    // One at a time, so that the first is on the screen while the next is drawn.
    queue = queue.then(() => draw(target.firstElementChild)).catch(reportError).then(painted);
  }
}, { rootMargin: "600px" });
for (const chart of $$(".chart")) nearWindow.observe(chart.parentElement);
addEventListener("beforeprint", () => $$(".chart").forEach(draw));

for (const menu of $$("select[data-chart]")) {
  menu.onchange = () => {
    const chart = document.getElementById(menu.dataset.chart);
    chart.dataset.figure = menu.value;
    draw(chart);
  };
}
for (const link of $$('a[href^="#category-"]')) {
  link.onclick = () => { document.getElementById(link.getAttribute("href").slice(1)).open = true; };
}
if ($("#rows")) {
  ["category", "family", ...Object.keys(groupings), "batch", "unassigned_reason"].forEach(addFilter);
  for (const button of $$("[data-category], [data-batch], [data-unassigned_reason]")) {
    button.onclick = () => {
      select(button.dataset);
      $("#selection a").focus(); // the keyboard is then one key from the rows
    };
  }
  for (const button of $$("[data-clear]")) button.onclick = () => select({});
  $("#search")?.addEventListener("input", refresh);
  $("#more").onclick = listMore;
  $("#download").onclick = download;
  refresh();
}
document.body.dataset.ready = "true";
