// Talks to the server, and brings the page up to date without losing the reader's place.
// The answer to an edit has only what the list and the counts need. The charts follow.
let state = await unpack("#packed-state");
let gains = {}; // by how much the latest update changed each category's count
let lastMoved = []; // the numbers of the rows that it moved unasked
const ownVersions = new Set();
const NEWS_SECONDS = 5;
const PAUSE_SECONDS = 1.5;

async function call(path, query = {}, body = undefined) {
  const token = new URLSearchParams(location.search).get("token");
  const post = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(`${path}?${new URLSearchParams({ token, ...query })}`, post).catch(() => {
    throw new Error("misstep review does not answer. Start it again, and open the address that it prints.");
  });
  if (response.ok) return response.json();
  const text = await response.text();
  const message = response.status < 500 ? text : "misstep review met an error. Its terminal has the details.";
  throw Object.assign(new Error(message), { isStale: response.status === 409 });
}

// Requests go one at a time, so that a quick second edit builds on the first.
let turn = Promise.resolve();
function inTurn(work) {
  const done = turn.then(work);
  turn = done.catch(() => {});
  return done;
}

// Among the arguments, a list of row numbers stands for those rows' explanations.
function edit(verb, args = [], options = {}) {
  const given = new Set(args.find(Array.isArray));
  return inTurn(async () => {
    notify("Saving…", { lasting: true });
    const slow = setTimeout(
      () => notify("Still saving. If a batch is being ingested, this waits for it.", { lasting: true }), 4000);
    try {
      const update = await call("edit", {}, { stamp: state.stamp, verb, arguments: args, options });
      const before = rows.category;
      for (const number of given) ticked.delete(number);
      ownVersions.add(update.change.version);
      applyUpdate(update);
      lastMoved = rows.row.filter((number, place) => rows.category[place] !== before[place] && !given.has(number));
      announce(update, given.size);
    } catch (error) {
      $("#notice").replaceChildren();
      if (error.isStale) showStale(error.message = `${error.message} Your change was not made.`);
      throw error;
    } finally {
      clearTimeout(slow);
    }
  });
}

function announce({ change, notes }, given) {
  const others = given ? change.rows_followed : change.rows_moved;
  const moved = others && `${counted(others)} ${given ? "followed" : "moved"}.`;
  const shows = lastMoved.length ? [button(given ? "Show the others" : "Show them", "showMoved")] : [];
  notify([change.summary, moved, ...notes].filter(Boolean).join(" "), {
    buttons: [...shows, ...(change.action === "undo" ? [] : [button("Undo", "undo")])],
  });
}

const catchUp = () => inTurn(async () => applyUpdate(await call("update", { stamp: state.stamp })));

function showStale(news) {
  $("#stale").hidden = !news;
  if ($("#stale span").textContent !== news) $("#stale span").textContent = news;
}

// After a failure it stops asking, until the reader tries again.
let isAnswering = true;
setInterval(() => {
  if (!isAnswering || document.hidden) return;
  inTurn(async () => showStale(await call("news", { stamp: state.stamp }))).catch((error) => {
    isAnswering = false;
    showStale(error.message);
  });
}, NEWS_SECONDS * 1000);

function applyUpdate({ state: next, lookups, columns }) {
  const counts = new Map(state.categories.map(({ id, count }) => [id, count]));
  gains = Object.fromEntries(next.categories.map(({ id, count }) => [id, count - (counts.get(id) ?? 0)]));
  const picked = lassoed && [...lassoed].map((place) => rows.row[place]);
  state = next;
  ({ names, colours, groupings, isSample } = lookups);
  setColumns(columns);
  lassoed = picked && new Set(placesOf(picked));
  followRetired();
  isAnswering = true;
  showStale(null);
  keepingPlace(() => {
    showTally();
    if (!$("#rows")) return;
    buildFilters();
    listMatches(Math.max(PAGE_ROWS, $("#list").children.length));
  });
  loadSections();
}

// A filter on a merged category follows its rows. One on anything else that is gone is dropped.
function followRetired() {
  for (const [column, value] of Object.entries(filters)) {
    if (!names[column] || Object.hasOwn(names[column], value) || value === standIns.noCategory) continue;
    if (column.endsWith("category") && state.successors[value]) filters[column] = state.successors[value];
    else delete filters[column];
  }
  const owner = state.categories.find(({ sub_flags }) => sub_flags.some(({ id }) => id === filters.pattern));
  if (owner && filters.category) filters.category = owner.id;
  if (filters.category && filters.family) dropRuledOut("category");
}

let isLoadingSections = false;
async function loadSections() {
  $("#sections").ariaBusy = true;
  if (isLoadingSections) return;
  isLoadingSections = true;
  try {
    let wanted;
    while (wanted !== state.stamp) {
      wanted = state.stamp;
      if ($("#sections").getBoundingClientRect().bottom < 100) {
        // Out of sight they can wait, and leave the server free for the next correction.
        await new Promise((resolve) => setTimeout(resolve, PAUSE_SECONDS * 1000));
        await turn;
        if (wanted !== state.stamp) continue;
      }
      const { stamp, sections } = await call("sections");
      await turn; // an edit under way would only outdate them again
      if (stamp === state.stamp) keepingPlace(() => replaceSections(sections));
    }
  } catch (error) {
    notify(error.message, { failed: true });
  }
  isLoadingSections = false;
  $("#sections").ariaBusy = null;
}

// Charts stay in the page, and are drawn again only if their figure changed and they are in view.
function replaceSections({ html, menu, figures: fresh }) {
  const { content } = Object.assign(document.createElement("template"), { innerHTML: html });
  for (const placeholder of content.querySelectorAll(".chart, #picked")) {
    const kept = document.getElementById(placeholder.id);
    if (!kept) continue;
    const name = kept.dataset.figure;
    if (name && !(name in fresh)) kept.dataset.figure = placeholder.dataset.figure;
    if (JSON.stringify(figures[name]) !== JSON.stringify(fresh[name])) drawnWidths.delete(kept);
    placeholder.replaceWith(kept);
  }
  figures = fresh;
  $("#sections").replaceChildren(content);
  for (const choice of $$("select[data-chart]")) choice.value = document.getElementById(choice.dataset.chart).dataset.figure;
  for (const link of $$("nav a")) link.remove();
  $("nav").append(...Object.entries(menu).map(([id, title]) => Object.assign(element("a", "", title), { href: `#${id}` })));
  $("#tooltip").hidden = true;
  markExamples();
  addSectionControls();
  watchCharts();
}

// A selector that finds the same control again once its part of the page has been replaced.
function selectorOf(control) {
  const holder = control.closest("[id]");
  if (!holder || holder === control) return holder && `#${CSS.escape(holder.id)}`;
  const attributes = [...control.attributes].filter(({ name }) => /^(data-|name$|href$)/.test(name));
  const tests = attributes.map(({ name, value }) => `[${name}="${CSS.escape(value)}"]`);
  return `#${CSS.escape(holder.id)} ${control.localName}${tests.join("")}`;
}

// Runs `change`, then restores the scroll position, what was unfolded, and the keyboard's focus.
function keepingPlace(change) {
  const topOf = (part) => part.getBoundingClientRect().top;
  const landmarks = $$("section, .card").filter((part) => topOf(part) < innerHeight / 2);
  const tops = landmarks.map((part) => [part.id, topOf(part)]).reverse();
  const folds = $$(".card, #list .whole").map((fold) => [selectorOf(fold), fold.open]);
  const scrolls = ["#picked", "#tally"].map((selector) => [selector, $(selector)?.scrollTop]);
  const focus = document.activeElement;
  const selector = selectorOf(focus);
  const index = [...($("#list")?.children ?? [])].indexOf(focus.closest(".row"));
  $("#sections").style.minHeight = `${$("#sections").offsetHeight}px`; // or the scroll would be cut short
  change();
  for (const [fold, open] of folds) if ($(fold)) $(fold).open = open;
  $("#sections").style.minHeight = "";
  for (const [part, top] of scrolls) if (top && $(part)) $(part).scrollTop = top;
  const [id, top] = tops.find(([id]) => document.getElementById(id)) ?? [];
  if (id) scrollBy(0, topOf(document.getElementById(id)) - top);
  if (focus.isConnected && focus === document.activeElement) return;
  // A row that has left the list hands the focus to the one in its place.
  const heir = index < 0 ? null : $("#list").children[index] ?? $("#list").lastElementChild;
  ((selector && $(selector)) ?? heir)?.focus({ preventScroll: index < 0 });
}
