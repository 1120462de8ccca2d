// Single-key shortcuts. Each does what a button also does.

const focusedRow = () => document.activeElement.closest("#list .row")?.id.replace("row-", "");

function stepRow(by) {
  const list = $("#list");
  const current = rowElement(focusedRow());
  if (current && current === list.lastElementChild && by > 0) listMore();
  const firstInView = () => [...list.children].find((row) => row.getBoundingClientRect().top > 50);
  (current ? current[by > 0 ? "nextElementSibling" : "previousElementSibling"] : firstInView())?.focus();
}

function stepCategory(by) {
  const ids = $$("#tally button").map(({ dataset }) => dataset.subject);
  const index = ids.indexOf(filters.category);
  ACTIONS.show(ids.at(index < 0 ? Math.min(by, 0) : (index + by) % ids.length));
}

function onRows(action) {
  const subject = ticked.size ? "ticked" : focusedRow() ?? (isFiltered() && matches.length && "selection");
  // To confirm rows unseen would teach the classifier its own mistakes.
  if (subject && !(action === "confirm" && subject === "selection")) ACTIONS[action](subject);
  else notify("First choose a row: j and k go through the list.");
}

function onCategory(action) {
  const card = document.activeElement.closest(".card")?.id.replace("category-", "");
  const [place] = placesOf([Number(focusedRow())]);
  const id = card ?? filters.category ?? rows.category[place];
  if (categoryOf(id)) ACTIONS[action](id);
  else notify("First choose a category: ] and [ go through them.");
}

const KEYS = [
  ["]", "Next category", () => stepCategory(1)],
  ["[", "Previous category", () => stepCategory(-1)],
  ["j", "Next row", () => stepRow(1)],
  ["k", "Previous row", () => stepRow(-1)],
  ["o", "Unfold the whole explanation", () => rowElement(focusedRow())?.querySelector(".whole")?.toggleAttribute("open")],
  ["x", "Tick the row", () => focusedRow() && ACTIONS.tick(focusedRow())],
  ["y", "The label is right", () => onRows("confirm")],
  ["m", "Move rows", () => onRows("move")],
  ["n", "New category from rows", () => onRows("add")],
  ["e", "Edit the category", () => onCategory("edit")],
  ["g", "Merge the category", () => onCategory("merge")],
  ["s", "Split the category", () => onCategory("split")],
  ["d", "Delete the category", () => onCategory("delete")],
  ["u", "Undo", undo],
  ["/", "Search. Enter goes on to the rows", () => $("#search").select() ?? $("#search").focus()],
  ["Escape", "Untick all rows, or else clear the selection", () => (ticked.size ? ACTIONS.untick() : select({}, null, ""))],
  ["?", "This list", ACTIONS.help],
];
$("#help table").append(...KEYS.map(([key, meaning]) =>
  element("tr", "", element("td", "", element("kbd", "", key)), element("td", "", meaning))));

document.addEventListener("keydown", (event) => {
  const isAltGraph = event.getModifierState("AltGraph"); // some layouts need it for the brackets
  if (event.metaKey || (event.ctrlKey && !isAltGraph) || event.defaultPrevented) return;
  if ($("dialog[open]") || !$("#rows")) return;
  if (event.target.id === "search" && event.key === "Enter") $("#list .row")?.focus();
  if (event.target.matches("input:not([type=checkbox]), select")) return;
  const [key, , act] = KEYS.find(([key]) => key === event.key) ?? [];
  if (!act || (event.altKey && /\w/.test(key)) || (event.repeat && !"jk".includes(key))) return;
  event.preventDefault();
  act();
});
