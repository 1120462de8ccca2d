// The notice, the category picker and the form. Users' text goes in as text nodes only.

function button(label, action, subject) {
  const made = Object.assign(element("button", "", label), { type: "button" });
  Object.assign(made.dataset, { do: action }, subject !== undefined && { subject });
  return made;
}

let noticeTimer;
function notify(text, { failed = false, lasting = failed, buttons = [] } = {}) {
  const notice = $("#notice");
  const dismiss = button("×", "dismiss");
  dismiss.ariaLabel = "Dismiss";
  notice.className = failed ? "failed" : "";
  notice.replaceChildren(element("span", "", text), ...buttons, dismiss);
  clearTimeout(noticeTimer);
  const fade = () => {
    if (notice.matches(":hover, :focus-within")) noticeTimer = setTimeout(fade, 2000);
    else notice.replaceChildren();
  };
  if (!lasting) noticeTimer = setTimeout(fade, 12_000);
}

// Each choice is { name, id, about, act }. `extra` gives further ones for what has been typed.
function pick(title, choices, extra = () => []) {
  const [dialog, input, list] = ["#picker", "#picker input", "#choices"].map($);
  let offered, active;
  const activate = (index) => {
    active = (index + offered.length) % offered.length;
    [...list.children].forEach((item, n) => { item.ariaSelected = n === active; });
    input.setAttribute("aria-activedescendant", `choice-${active}`);
    list.children[active]?.scrollIntoView({ block: "nearest" });
  };
  const choose = (choice) => {
    dialog.close();
    choice.act();
  };
  input.oninput = () => {
    const typed = input.value.trim();
    const words = typed.toLowerCase().split(/\s+/);
    const startsSo = ({ name }) => name.toLowerCase().startsWith(typed.toLowerCase());
    const fitting = choices.filter(({ name }) => words.every((word) => name.toLowerCase().includes(word)));
    offered = [...fitting.sort((a, b) => startsSo(b) - startsSo(a)), ...extra(typed)];
    list.replaceChildren(...offered.map((choice, n) => Object.assign(
      element("li", "", swatchOf(choice.id), choice.name, choice.about && element("span", "aside", choice.about)),
      { id: `choice-${n}`, role: "option", onclick: () => choose(choice) },
    )));
    activate(0);
  };
  input.onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.isComposing || !offered.length || !(step || event.key === "Enter")) return;
    event.preventDefault();
    if (step) activate(active + step);
    else choose(offered[active]);
  };
  $("#picker-title").textContent = title;
  input.value = "";
  dialog.showModal();
  input.oninput();
}

function field(label, name, value, { lines, choices, ...properties } = {}) {
  const options = Object.entries(choices ?? {}).map(([id, text]) => new Option(text, id));
  const control = element(choices ? "select" : lines ? "textarea" : "input", "", ...options);
  Object.assign(control, { name, value: value ?? "", autocomplete: "off" }, lines && { rows: lines }, properties);
  return element("label", "", ...(properties.type === "checkbox" ? [control, label] : [label, control]));
}

// The form stays open, with what was typed, until `save` succeeds.
function ask({ title, note = "", fields = [], submit, save }) {
  const [dialog, form, warning] = ["#form", "#form form", "#form .warning"].map($);
  $("#form-title").textContent = title;
  $("#form .note").textContent = note;
  $("#form .fields").replaceChildren(...fields.filter(Boolean));
  $("#form .main").textContent = submit;
  warning.hidden = true;
  form.onkeydown = (event) => {
    // Every field is stored as one line, so Enter saves from a text area too.
    if (event.key !== "Enter" || event.isComposing || event.target.matches("button")) return;
    event.preventDefault();
    form.requestSubmit();
  };
  form.onsubmit = async (event) => {
    event.preventDefault();
    if (form.ariaBusy) return;
    form.ariaBusy = true;
    try {
      await save(new FormData(form));
      dialog.close();
    } catch (error) {
      const next = error.isStale ? " The page is now up to date. Check your change, and try again." : "";
      if (error.isStale) await catchUp();
      Object.assign(warning, { textContent: error.message + next, hidden: false });
    }
    form.ariaBusy = null;
  };
  dialog.showModal();
  const first = form.querySelector(".fields :is(input, textarea, select), .main");
  first.focus();
  first.select?.();
}
