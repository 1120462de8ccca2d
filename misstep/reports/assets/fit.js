// Fits a figure to the width that it has. Its `fit` names the way, and gives the sizes.
function fitted(name, width) {
  const { data, layout, fit } = structuredClone(figures[name]);
  layout.width = width;
  if (fit) FITS[fit.way](data, layout, fit);
  return { data, layout, fit };
}

const legendLines = (data) => data.flatMap(({ name }) => name.split("<br>")).length;

const FITS = {
  // Columns that find no room go in further bands, each with the headings and names of its own.
  columns([bars, texts], layout, { names_width, column_width, row_height }) {
    const { xaxis, yaxis, annotations: headings, margin } = layout;
    const room = Math.max(1, Math.floor((layout.width - names_width) / column_width));
    const bands = Math.ceil(headings.length / room);
    const across = Math.ceil(headings.length / bands);
    const depth = yaxis.tickvals.length + margin.t / row_height + 0.25; // of a band, in rows
    const drop = (column) => Math.floor(column / across) * depth;
    bars.y = texts.y = bars.y.map((y, i) => y + drop(bars.base[i]));
    texts.x = texts.x.map((x, i) => x - bars.base[i] + (bars.base[i] % across));
    bars.base = bars.base.map((column) => column % across);
    headings.forEach((heading, column) => {
      Object.assign(heading, { x: column % across, y: drop(column) - 0.5, yref: "y" });
    });
    const drops = Array.from({ length: bands }, (_, band) => band * depth);
    yaxis.tickvals = drops.flatMap((by) => yaxis.tickvals.map((y) => y + by));
    yaxis.ticktext = drops.flatMap(() => yaxis.ticktext);
    yaxis.range[0] += drops.at(-1);
    xaxis.range[1] = across;
    layout.height += Math.round(drops.at(-1) * row_height);
  },

  // Ticks are thinned from the right, which keeps the latest.
  // A legend that is down to one column gets the height for it.
  ticks(data, layout, { tick_width }) {
    const { xaxis, width } = layout;
    if (width < 560) layout.height += 16 * legendLines(data);
    const every = Math.ceil(((xaxis.tickvals.length - 1) * tick_width) / (width - 110)) || 1;
    for (const key of ["tickvals", "ticktext"]) {
      xaxis[key] = xaxis[key].filter((_, i, all) => (all.length - 1 - i) % every === 0);
    }
  },

  // Names would collide on a small map, so a legend gives them.
  map(data, layout, { least_width }) {
    if (layout.width >= least_width) return;
    Object.assign(layout, { annotations: [], showlegend: true, height: 380 + 20 * legendLines(data) });
  },

  // The tiles' sizes are not known until they are drawn, so `nameTiles` follows.
  tiles(data, layout, { least_area }) {
    layout.height = Math.max(layout.height, Math.round(least_area / layout.width));
    for (const trace of data) trace.textinfo = "none";
  },
};

function nameTiles(chart, { names: tileNames, heading_height }) {
  const pen = document.createElement("canvas").getContext("2d");
  const { size } = chart.data[0].textfont;
  pen.font = `${size}px ${chart.layout.font.family}`;
  const texts = new Map();
  for (const tile of chart.querySelectorAll(".slice")) {
    const { x0, x1, y0, y1, children, data: { id } } = tile.__data__;
    const height = children ? Math.min(y1 - y0, heading_height) : y1 - y0;
    const fits = (line) => pen.measureText(line).width <= x1 - x0 - 12;
    const lines = wrapped(tileNames[id], fits, Math.floor((height - 6) / (1.3 * size)));
    const isStub = lines.at(-1)?.endsWith("…") && lines.join("").length < (children ? 5 : 8);
    if (!isStub) texts.set(id, lines.map((line) => element("i", "", line).innerHTML).join("<br>"));
  }
  const labels = chart.data.map(({ ids }) => ids.map((id) => texts.get(id) || " "));
  return Plotly.restyle(chart, { labels, textinfo: "label" });
}

// At most so many lines, the last one cut if need be.
function wrapped(text, fits, most) {
  const words = text.split(/\s+/);
  const lines = [];
  while (words.length && lines.length < most) {
    let line = words.shift();
    while (words.length && fits(`${line} ${words[0]}`)) line += ` ${words.shift()}`;
    if (!fits(line) || (words.length && lines.length === most - 1)) {
      const letters = [...[line, ...words.splice(0)].join(" ")];
      while (letters.length && !fits(`${letters.join("")}…`)) letters.pop();
      line = `${letters.join("").trimEnd()}…`;
    }
    lines.push(line);
  }
  return lines;
}
