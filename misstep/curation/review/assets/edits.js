// What each control asks, and the edit that it then makes.
const ticked = new Set(); // row numbers

const categoryOf = (id) => state.categories.find((category) => category.id === id);
const patternOf = (id) => state.categories.flatMap(({ sub_flags }) => sub_flags).find((pattern) => pattern.id === id);
const rowElement = (number) => document.getElementById(`row-${number}`);
const filled = (values) => Object.fromEntries([...values].filter(([, text]) => text.trim()));

// For an edit that has no form to show its error in.
function editOrSay(...asked) {
  return edit(...asked).catch((error) => error.isStale || notify(error.message, { failed: true }));
}

function choicesBut(id, act) {
  return state.categories.filter((category) => category.id !== id)
    .map((category) => ({ ...category, about: category.definition, act: () => act(category.id) }));
}

// A subject is a row's number, "ticked" or "selection".
function rowsMeant(subject) {
  if (subject === "ticked") return [...ticked];
  return subject === "selection" ? matches.map((place) => rows.row[place]) : [Number(subject)];
}

async function assign(numbers, category) {
  for (const number of numbers) rowElement(number)?.classList.add("saving");
  const focused = document.activeElement.closest("#list .row");
  if (numbers.length === 1 && focused === rowElement(numbers[0])) stepRow(1);
  await editOrSay("assign", [numbers, category]);
  for (const number of numbers) rowElement(number)?.classList.remove("saving");
}

function moveRows(subject) {
  const numbers = rowsMeant(subject);
  const places = placesOf(numbers);
  const own = new Set(places.map((place) => rows.category[place]));
  const choices = choicesBut(own.size === 1 ? [...own][0] : null, (id) => assign(numbers, id));
  const votes = (id) => places.filter((place) => rows.runner_up[place] === id).length;
  const likeliest = choices.map((choice) => [votes(choice.id), choice]).sort(([a], [b]) => b - a);
  const none = { name: "No category", about: "None of them fits.", act: () => assign(numbers, null) };
  pick(`Move ${counted(numbers.length)} to`, [...likeliest.map(([, choice]) => choice), none], (typed) =>
    (typed ? [{ name: `New category “${typed}”…`, act: () => addCategory(numbers, typed) }] : []));
}

function confirmRows(subject) {
  const groups = Map.groupBy(placesOf(rowsMeant(subject)), (place) => rows.category[place]);
  for (const [category, places] of groups) assign(places.map((place) => rows.row[place]), category);
}

function addCategory(numbers, name = "") {
  const needsDefinition = numbers.length < 3;
  ask({
    title: numbers.length ? `New category from ${counted(numbers.length)}` : "New category from a definition",
    note: `${numbers.length ? "These rows go into it, and rows like them follow" : "Rows that fit the definition move into it"}.`,
    fields: [
      field("Name", "name", name, { required: true }),
      field(`Definition${needsDefinition ? "" : " (optional)"}`, "definition", "", { lines: 3, required: needsDefinition }),
      field("Family", "family", "", { choices: { "": "Let misstep choose", ...names.family } }),
    ],
    submit: "Create",
    save(values) {
      const { name: typed, ...options } = filled(values);
      return edit("add", [typed ?? "", numbers], options);
    },
  });
}

function editCategory(id) {
  const shown = categoryOf(id);
  const severities = Object.fromEntries(state.severities.map((severity) => [severity, severity]));
  const stored = { ...shown, question: shown.annotator_question };
  ask({
    title: `Edit “${shown.name}”`,
    note: "No row changes its category.",
    fields: [
      field("Name", "name", stored.name, { required: true }),
      field("Definition", "definition", stored.definition, { lines: 3, required: true }),
      field("Question for annotators", "question", stored.question, { lines: 2, required: true }),
      field("Severity", "severity", stored.severity, { choices: { "": "not rated", ...severities } }),
      field("Remedy", "remedy", stored.remedy, { lines: 2 }),
      field("Family", "family", stored.family, { choices: names.family }),
    ],
    submit: "Save",
    async save(values) {
      // Only what was changed is sent, and what has been saved is not sent again after an error.
      const send = async (verb, ...keys) => {
        const changed = keys.filter((key) => values.get(key) !== (stored[key] ?? ""));
        const options = Object.fromEntries(changed.map((key) => [key, values.get(key)]));
        if (changed.length) await edit(verb, [id], options);
        Object.assign(stored, options);
      };
      await send("rename", "name");
      await send("redefine", "definition", "question");
      await send("triage", "severity", "remedy");
      await send("move", "family");
    },
  });
}

function mergeCategory(id) {
  pick(`Merge “${categoryOf(id).name}” into`, choicesBut(id, (heir) => editOrSay("merge", [heir, id])));
}

function splitCategory(id) {
  const { name, sub_flags, unnamed_clusters } = categoryOf(id);
  const patterns = sub_flags.length + unnamed_clusters.length > 1 ? sub_flags : []; // something must stay
  ask({
    title: `Split “${name}”`,
    note: patterns.length
      ? "Tick the patterns that leave it. With none ticked, its rows are clustered into two, and the smaller part leaves."
      : "Its rows are clustered into two, and the smaller part leaves.",
    fields: [
      field("Name of the new category (optional)", "name"),
      ...patterns.map((pattern) => field(`${pattern.name} (${counted(pattern.count)})`, "pattern", pattern.id, { type: "checkbox" })),
    ],
    submit: "Split",
    save(values) {
      const { pattern, ...options } = filled(values);
      return edit("split", [id, ...values.getAll("pattern")], options);
    },
  });
}

function deleteCategory(id) {
  const { name, count } = categoryOf(id);
  ask({
    title: `Delete “${name}”?`,
    note: `Each of its ${counted(count)} goes to its next best category, or to none. You can undo this.`,
    submit: "Delete",
    save: () => edit("delete", [id]),
  });
}

function renamePattern(id) {
  const { name } = patternOf(id);
  ask({
    title: `Rename the pattern “${name}”`,
    fields: [field("Name", "name", name, { required: true })],
    submit: "Save",
    save: (values) => edit("rename_pattern", [id, values.get("name")]),
  });
}

function movePattern(id) {
  const pattern = patternOf(id);
  const owner = state.categories.find(({ sub_flags }) => sub_flags.includes(pattern));
  pick(`Move the pattern “${pattern.name}” to`, choicesBut(owner.id, (to) => editOrSay("move_pattern", [id, to])));
}

// There is no redo, so a change that was not made in this page is not undone by one key.
async function undo() {
  await turn;
  const change = state.undoes;
  if (!change) return notify("There is no change to undo.");
  if (ownVersions.has(change.version)) return editOrSay("undo");
  const { stamp } = state;
  ask({
    title: `Undo version ${change.version}?`,
    note: change.summary,
    submit: "Undo",
    async save() {
      if (stamp !== state.stamp) throw new Error("That is no longer the latest change. Cancel, and look again.");
      await edit("undo");
    },
  });
}
