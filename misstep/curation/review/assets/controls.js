// Puts the controls into the report: beside it, on its cards and on its rows.

const ACTIONS = {
  move: moveRows,
  confirm: confirmRows,
  add: (subject) => addCategory(rowsMeant(subject)),
  define: () => addCategory([]),
  edit: editCategory,
  merge: mergeCategory,
  split: splitCategory,
  delete: deleteCategory,
  renamePattern,
  movePattern,
  approve: (id) => editOrSay("approve", [id]),
  reject: (id) => editOrSay("reject", [id]),
  undo,
  tick(number) {
    if (!ticked.delete(Number(number))) ticked.add(Number(number));
    showTicks();
  },
  untick() {
    ticked.clear();
    showTicks();
  },
  show: (id) => showRows({ ...otherFilters(), category: id }),
  showMoved: () => showRows({}, placesOf(lastMoved), "", "moved by the edit"),
  catchUp: () => catchUp().catch((error) => notify(error.message, { failed: true })),
  help: () => $("#help").showModal(),
  close: () => $("dialog[open]").close(),
  dismiss: () => $("#notice").replaceChildren(),
};
onClick("[data-do]", ({ dataset }) => ACTIONS[dataset.do](dataset.subject));

const otherFilters = () => Object.fromEntries(Object.entries(filters).filter(([column]) => !LABELS.includes(column)));

function showRows(...selection) {
  if (!$("#rows")) return;
  select(...selection);
  $("#rows").scrollIntoView();
  $("#list .row")?.focus({ preventScroll: true });
}

const actions = (subject, labels) =>
  element("div", "actions", ...Object.entries(labels).map(([action, label]) => button(label, action, subject)));
const categoryActions = (id) => actions(id, { edit: "Edit…", merge: "Merge into…", split: "Split…", delete: "Delete…" });
const patternActions = (id) => actions(id, { renamePattern: "Rename…", movePattern: "Move…" });

function showTally() {
  $("#version").textContent = `Version ${state.version}`;
  Object.assign($("#undo"), { disabled: !state.undoes, title: state.undoes?.summary ?? "" });
  const none = { id: standIns.noCategory, name: "No category", count: state.uncategorised };
  $("#tally").replaceChildren(...[...state.categories, none].map(({ id, name, count }) => {
    const entry = button("", "show", id);
    const gain = gains[id] && element("span", "gain", gains[id].toLocaleString("en", { signDisplay: "always" }));
    entry.append(swatchOf(id), element("span", "name", name), gain || "", element("span", "n", count.toLocaleString("en")));
    return element("li", "", entry);
  }));
}

function showTicks() {
  for (const box of $$("#list input")) box.checked = ticked.has(Number(box.dataset.subject));
  $("#ticked").hidden = !ticked.size;
  $("#ticked span").textContent = `${counted(ticked.size)} ticked`;
}

// The category that the list is filtered to, so that it can be edited while its rows are read.
function showAbout() {
  $("#about")?.remove();
  for (const entry of $$("#tally button")) entry.ariaCurrent = entry.dataset.subject === filters.category;
  const category = categoryOf(filters.category);
  if (!category) return;
  const about = element("div", "", element("h3", "", category.name), element("p", "", category.definition),
    element("p", "aside", category.keywords.join(", ")), categoryActions(category.id));
  about.id = "about";
  about.style.setProperty("--colour", colours[category.id]);
  $("#filters").after(about);
}

function addSectionControls() {
  for (const card of $$(".card")) card.querySelector(".body").before(categoryActions(card.id.replace("category-", "")));
  for (const link of $$(".patterns [data-pattern]")) link.parentElement.append(patternActions(link.dataset.pattern));
  for (const item of $$("[data-pending]")) item.append(actions(item.dataset.pending, { approve: "Approve", reject: "Reject" }));
}

hooks.row = (row, place) => {
  const number = rows.row[place];
  const box = Object.assign(element("input", ""), { type: "checkbox", checked: ticked.has(number), ariaLabel: `Tick row ${number}` });
  Object.assign(box.dataset, { do: "tick", subject: number });
  const controls = actions(number, { move: "Move…", ...(!rows.checked[place] && { confirm: "Right" }) });
  controls.prepend(box);
  if (rows.checked[place]) controls.append(element("span", "tag checked", "checked"));
  Object.assign(row, { id: `row-${number}`, tabIndex: -1 });
  row.firstElementChild.append(controls);
};
hooks.listed = () => {
  showAbout();
  showTicks();
  for (const control of $$("#selection [data-do]")) control.disabled = !matches.length;
};

$("#selection a").after(button("Move…", "move", "selection"), button("New category…", "add", "selection"));
$("#ticked").append(...actions("ticked", { move: "Move…", add: "New category…", confirm: "Right", untick: "Untick" }).children);
showTally();
addSectionControls();
if (state.pending) notify("New categories wait for your approval, under “Over time”.");
