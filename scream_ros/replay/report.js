// Draws the report's plots from the data that report.py packs into the page.
"use strict";

const data = JSON.parse(document.getElementById("data").textContent);
const unpack = (text, Kind = Float32Array) =>
  new Kind(Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0)).buffer);
const time = unpack(data.time, Float64Array);
const whole = [0, time[time.length - 1]];
const series = (key) => unpack(data.series[key]);
const colour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`).trim();
// Plotly reads markup in labels, and the names come from the user's files.
const plain = (text) => text.replace(/[&<>]/g, (letter) => `&#${letter.charCodeAt(0)};`);

const line = (name, y, color, { width = 1.2, ...more } = {}) => ({
  name, x: time, y, mode: "lines", line: { color, width }, legendgroup: name, ...more,
});
const controllers = (names, values) =>
  names.map((name) => {
    const width = name === "recorded" ? 2.6 : 1.2; // so that it shows beneath a twin
    return line(data.titles[name], values(name), colour(name), { width });
  });

const plots = [];

// Each panel is {title, traces, axis}. They are stacked on one time axis.
function draw(id, panels, panelHeight = 150) {
  const height = panels.length * panelHeight;
  const layout = {
    height: height + 75,
    margin: { l: 65, r: 70, t: 30, b: 45 },
    font: { family: "system-ui, sans-serif" },
    hovermode: "x unified",
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
    xaxis: { title: { text: "time (s)" }, range: [...whole], anchor: "free", position: 0, zeroline: false },
    annotations: [],
    shapes: data.silences.map(([x0, x1]) => ({
      type: "rect", x0, x1, yref: "paper", y0: 0, y1: 1, fillcolor: "#eceef1", line: { width: 0 },
    })),
  };
  const traces = [];
  const listed = new Set();
  panels.forEach((panel, row) => {
    const number = row ? row + 1 : "";
    const top = 1 - (row * panelHeight + 24) / height;
    const domain = [Math.max(0, 1 - (row + 1) / panels.length), top];
    layout[`yaxis${number}`] = {
      domain, exponentformat: "e", hoverformat: ".4g", zerolinecolor: "#ccc", ...panel.axis,
    };
    layout.annotations.push({
      text: plain(panel.title), showarrow: false, font: { size: 13 },
      xref: "paper", yref: "paper", x: 0, y: top, xanchor: "left", yanchor: "bottom",
    });
    for (const trace of panel.traces) {
      traces.push({ showlegend: !listed.has(trace.name), ...trace, yaxis: `y${number}` });
      listed.add(trace.name);
    }
  });
  // One plot at a time, so that the verdict shows at once.
  setTimeout(() => show(document.getElementById(id), traces, layout));
}

function show(plot, traces, layout) {
  Plotly.newPlot(plot, traces, layout, {
    responsive: true, displaylogo: false, doubleClick: "reset",
    modeBarButtons: [["zoom2d", "pan2d", "resetScale2d", "toImage"]],
  });
  plot.on("plotly_relayout", () => follow(plot));
  plots.push(plot);
}

function follow(leader) {
  const range = leader.layout.xaxis.range;
  const behind = plots.filter((plot) => String(plot.layout.xaxis.range) !== String(range));
  for (const plot of behind) Plotly.update(plot, {}, { "xaxis.range": [...range] });
}

draw("states", data.states.map(({ index, name }) => ({
  title: name,
  traces: controllers(data.drawn, (who) => series(`${who}.x${index}`)),
})));

draw("commands", data.inputs.map(({ index, name, limits }) => ({
  title: name + (limits.length ? ` (limits ${limits.join(" to ")})` : ""),
  traces: controllers(data.drawn, (who) => series(`${who}.u${index}`)),
})), 190);

const everyone = Object.keys(data.titles);
const limit = series("clairvoyant.cost");
draw("costs", [
  { title: "cumulative cost", traces: controllers(everyone, (who) => series(`${who}.cost`)) },
  {
    title: "regret",
    traces: controllers(everyone, (who) => series(`${who}.cost`).map((cost, t) => cost - limit[t])),
  },
], 230);

draw("disturbance", data.states.map(({ index, name }) => ({
  title: name,
  traces: [line("w", series(`w${index}`), "#444", { showlegend: false })],
})), 115);

draw("spectrum", [{
  title: "frequency (Hz)",
  axis: { type: "log", tickformat: "~g", dtick: "D2", minorloglabels: "complete" },
  traces: [{
    type: "heatmap", colorscale: "Viridis", showlegend: false,
    colorbar: { title: { text: "dB" }, thickness: 12, xpad: 0, x: 1.01 },
    x: data.spectrum.time, y: data.spectrum.frequency, z: data.spectrum.power.map((row) => unpack(row)),
    hovertemplate: "%{y:.3g} Hz: %{z:.0f} dB<extra></extra>",
  }],
}], 300);

const x = unpack(data.status.time);
const share = { range: [-0.03, 1.03] };
draw("learners", [
  {
    title: "weights",
    axis: share,
    traces: data.status.weights.map((weights, i, all) => ({
      name: `learner ${i + 1}`, x, y: unpack(weights), stackgroup: "weights", showlegend: false,
      line: { width: 0 }, fillcolor: `hsl(${(290 * i) / all.length}, 55%, 60%)`,
    })),
  },
  {
    title: "share let through",
    axis: share,
    traces: [line("share", unpack(data.status.fade), colour("scream"), { x, showlegend: false })],
  },
]);

const milliseconds = (key) => series(key).map((seconds) => 1000 * seconds);
draw("timing", [
  {
    title: "command at a limit",
    axis: { ...share, tickvals: [0, 1], ticktext: ["no", "yes"] },
    traces: controllers(data.drawn, (who) => series(`${who}.saturated`)),
  },
  {
    title: "time between steps (ms)",
    axis: { rangemode: "tozero" },
    traces: [
      line("by log time", milliseconds("interval.log"), "#d55e00"),
      line("by stamps", milliseconds("interval.stamps"), "#444"),
    ],
  },
]);
