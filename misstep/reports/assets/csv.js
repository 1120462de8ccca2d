// The selection as a file.

// Where a spreadsheet would see a formula start: at a cell's start, or, if it splits cells at
// semicolons and so misses the quotes, at a call after one of those or after a line break.
const FORMULA = /^(?=\s*[=+\-@]|[\t\r])|[;\r\n](?=[=+\-@][^;\r\n]*[(|])/g;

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
