// The selection as a file.

// Where a spreadsheet would see a formula start: at a cell's start, or, if it splits cells at
// semicolons and so misses the quotes, at a call after one of those or after a line break.
const FORMULA = /^(?=\s*[=+\-@]|[\t\r])|[;\r\n](?=[=+\-@][^;\r\n]*[(|])/g;

function csvCell(value) {
  if (typeof value !== "string") return value ?? "";
  const inert = value.replace(FORMULA, "$&'");
  return `"${inert.replaceAll('"', '""')}"`;
}

// The columns of ids, and whose names they take.
const NAMED = { category: "category", second_category: "category", runner_up: "category", pattern: "pattern" };
// Empty, for a person to fill in and give to `misstep edit DIR correct`.
const TO_FILL = ["is_right", "right_category"];
const isOurs = (name) =>
  Object.hasOwn(rows, name) || Object.hasOwn(NAMED, name.replace(/_name$/, "")) || TO_FILL.includes(name);

function headerOf(column) {
  const name = groupings[column];
  return name === undefined ? column : (isOurs(name) ? "input_" : "") + name;
}

function download() {
  const isWritten = (column) => column === "category" || rows[column].some((value) => value !== null);
  const columns = Object.keys(rows).filter((column) => column !== "position" && isWritten(column));
  const toFill = (column) => (column === "category" ? TO_FILL : []);
  const lines = [
    columns.flatMap((column) =>
      (column in NAMED ? [column, `${column}_name`, ...toFill(column)] : [headerOf(column)])),
    ...matches.map((place) => columns.flatMap((column) => {
      const value = rows[column][place];
      return column in NAMED ? [value, nameOf(NAMED[column], value), ...toFill(column).map(() => null)] : [value];
    })),
  ].map((cells) => `${cells.map(csvCell).join(",")}\r\n`);
  // The byte order mark makes Excel read it as UTF-8.
  const href = URL.createObjectURL(new Blob(["\ufeff", ...lines], { type: "text/csv" }));
  Object.assign(element("a", ""), { href, download: "misstep-rows.csv" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
