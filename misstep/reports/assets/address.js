// Keeps the selection and the charts' menus in the address, as in #rows?category=a&search=sum.
// It all follows the #, which a browser sends to no server.

function addressParts() {
  const [anchor, ...query] = location.hash.slice(1).split("?");
  return { anchor, query: new URLSearchParams(query.join("?")) };
}

function writeAddress() {
  const query = new URLSearchParams(filters);
  if (searchText()) query.set("search", searchText());
  if ($("#order")?.value) query.set("order", $("#order").value);
  if (lassoed) query.set("picked", [...lassoed].map((place) => rows.row[place]).join("."));
  for (const menu of $$("select[data-chart]")) {
    if (menu.selectedIndex) query.set(menu.dataset.chart, menu.value);
  }
  const address = new URL(location.href);
  address.hash = addressParts().anchor + (query.size ? `?${query}` : "");
  if (address.href !== location.href) history.replaceState(null, "", address);
}

function readAddress() {
  const { query } = addressParts();
  for (const menu of $$("select[data-chart]")) {
    const wanted = query.get(menu.dataset.chart);
    menu.selectedIndex = Math.max(0, [...menu.options].findIndex(({ value }) => value === wanted));
    showChosen(menu);
  }
  if (!$("#rows")) return;
  $("#order").value = Object.hasOwn(ORDERS, query.get("order")) ? query.get("order") : "";
  select(
    Object.fromEntries([...query].filter(([column]) => Object.hasOwn(titles(), column))),
    query.has("picked") ? placesOf(query.get("picked").split(".").map(Number)) : null,
    query.get("search") ?? "",
  );
}

function openAnchor() {
  const { anchor } = addressParts();
  const target = document.getElementById(new URLSearchParams(`id=${anchor}`).get("id"));
  if (target?.matches(".card")) target.open = true;
  return target;
}

function followAddress() {
  readAddress();
  const target = openAnchor();
  // After a reload or Back, the browser returns to where the reader was.
  if (performance.getEntriesByType("navigation")[0]?.type === "navigate") target?.scrollIntoView();
  addEventListener("hashchange", () => {
    // A link within the page names a place alone, and leaves the selection as it is.
    if (addressParts().query.size) readAddress();
    else writeAddress();
    openAnchor()?.scrollIntoView();
  });
}
