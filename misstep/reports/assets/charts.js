// Draws the charts, and links them with the selection.

const PAPER_WIDTH = 698; // within the width that page.css gives a printed page

async function draw(chart, width = chart.clientWidth) {
  if (!width) return; // a narrow window hides it
  const { data, layout, fit } = fitted(chart.dataset.figure, width);
  const isMap = chart.id === "map-chart";
  // A finger scrolls the page, until the lasso is taken from the map's buttons.
  if (matchMedia("(pointer: coarse)").matches) layout.dragmode = false;
  const isNew = !chart.data;
  chart.style.height = `${layout.height}px`;
  await Plotly.react(chart, data, layout, {
    showSendToCloud: false,
    displaylogo: false,
    displayModeBar: isMap,
    modeBarButtons: [["lasso2d", "zoom2d", "pan2d", "resetScale2d"]],
  });
  if (fit?.way === "tiles") await nameTiles(chart, fit);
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
  chart.on("plotly_click", ({ points: [{ customdata: place }] }) => {
    select({}, [place]);
    if (!matches.length) select({}, [place], ""); // the search would hide the very row
  });
  chart.on("plotly_selected", (event) => {
    if (event?.points.length) select({}, event.points.map((point) => point.customdata));
    else if (event?.lassoPoints) select({}); // Plotly also reports no points when a filter changes
  });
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

// One at a time, so that the first is on the screen while the next is drawn.
let queue = Promise.resolve();
function drawInTurn(chart) {
  const painted = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  queue = queue.then(() => draw(chart)).catch(reportError).then(painted);
}

// A chart is drawn when it comes near the window, and again there if its width has changed.
const drawnWidths = new Map();
const nearWindow = new IntersectionObserver((entries) => {
  for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
    nearWindow.unobserve(target);
    if (drawnWidths.get(target) !== target.clientWidth) drawInTurn(target);
    drawnWidths.set(target, target.clientWidth);
  }
}, { rootMargin: "600px" });

function watchCharts() {
  const widths = new Map($$(".chart").map((chart) => [chart, chart.clientWidth]));
  for (const [chart, width] of widths) {
    // With its room kept for it, a chart that is drawn later moves nothing.
    if (width) chart.style.height = `${fitted(chart.dataset.figure, width).layout.height}px`;
    nearWindow.observe(chart);
  }
}

let resizing;
addEventListener("resize", () => {
  clearTimeout(resizing);
  resizing = setTimeout(watchCharts, 100);
});
addEventListener("beforeprint", () => $$(".chart").forEach((chart) => draw(chart, PAPER_WIDTH)));
addEventListener("afterprint", () => {
  drawnWidths.clear();
  watchCharts();
});

function showChosen(menu) {
  const chart = document.getElementById(menu.dataset.chart);
  if (chart.dataset.figure === menu.value) return;
  chart.dataset.figure = menu.value;
  drawInTurn(chart);
}

document.addEventListener("change", ({ target }) => {
  if (!target.matches("select[data-chart]")) return;
  showChosen(target);
  writeAddress();
});
