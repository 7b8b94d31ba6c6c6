// Draws the report's charts with Observable Plot. Names reach the page as text nodes only.
"use strict";

const data = JSON.parse(document.getElementById("data").textContent);
// Drawn at the page's own width: a chart that is scaled down takes its text with it.
const WIDTH = document.getElementById("charts").clientWidth;
const NARROW = WIDTH < 600;
const STYLE = { fontSize: "12px", overflow: "visible" };
const subjects = [...new Set([...data.tasks.flatMap((d) => d.subjects), ...[...data.searches, ...data.servers].map((d) => d.subject)])];
const color = { domain: subjects, scheme: "observable10", type: "categorical" };
const figure = d3.format(",.3~r");
const whole = d3.format(",");

function add(tag, text, className = "") {
  const element = Object.assign(document.createElement(tag), { textContent: text, className });
  document.getElementById("charts").append(element);
}

// A name too long for its margin loses its start, since names differ most at their ends.
function shorten(label) {
  let name = label.textContent;
  while (label.getBoundingClientRect().left < 0 && name.length > 1) {
    name = name.slice(1);
    label.textContent = `…${name}`;
  }
}

function chart(title, caption, options) {
  add("h3", title);
  add("p", caption, "aside");
  const drawn = Plot.plot({ width: WIDTH, style: STYLE, color, ...options });
  document.getElementById("charts").append(drawn);
  for (const label of drawn.querySelectorAll("[aria-label='y-axis tick label'] text")) shorten(label);
}

const margin = (labels) => Math.min(320, WIDTH * 0.4, 20 + 7 * d3.max(labels, (label) => label.length));

// A log axis with room on both sides, labelled at whole powers of ten.
function logAxis(label, values) {
  const [low, high] = d3.extent(values.filter((value) => value > 0));
  const ticks = d3.range(Math.floor(Math.log10(low)), Math.ceil(Math.log10(high) + 1e-9) + 1).map((p) => 10 ** p);
  return { type: "log", label, grid: true, domain: d3.extent(ticks), ticks, tickFormat: figure };
}

function distributions(rows) {
  const samples = rows.flatMap((row) => row.samples.map((ms) => ({ ...row, ms })));
  const sides = [...new Set(rows.map((row) => row.side))];
  const queries = [...new Set(rows.map((row) => row.query))];
  const place = { y: "side", fy: "query" };
  chart("Latency of each call", "A dot is one call. The bar and the figure give the median.", {
    height: 60 + queries.length * (sides.length * 22 + (NARROW ? 40 : 20)),
    marginLeft: margin(sides),
    marginRight: NARROW ? 16 : margin(queries),
    marginBottom: 40,
    x: logAxis("milliseconds", samples.map((sample) => sample.ms)),
    y: { domain: sides, label: null },
    fy: { domain: queries, label: null, axis: NARROW ? null : "right", padding: NARROW ? 0.3 : 0.1 },
    marks: [
      NARROW ? Plot.text(queries, { fy: (query) => query, frameAnchor: "top-left", dy: -14, fontWeight: 600 }) : null,
      Plot.frame({ stroke: "#d8dde5" }),
      Plot.dot(samples, { ...place, x: "ms", fill: "subject", fillOpacity: 0.3, r: 3.5 }),
      Plot.tickX(rows, { ...place, x: "p50", strokeWidth: 2 }),
      Plot.text(rows, { ...place, x: (d) => d3.min(d.samples), text: (d) => figure(d.p50), dx: -8, textAnchor: "end" }),
    ],
  });
}

function tokensAgainstTime(title, caption, rows, tokens, time) {
  const y = (row) => Math.max(row.tokens, 1);
  const describe = (d) => `${d.side}\n${d.query}\n${figure(d.p50)} ms, ${whole(d.tokens)} tokens`;
  chart(title, caption, {
    height: 380,
    marginLeft: 80,
    marginBottom: 40,
    marginTop: 30,
    color: { ...color, legend: true },
    symbol: { legend: true },
    x: logAxis(time, rows.map((row) => row.p50)),
    y: logAxis(tokens, rows.map(y)),
    marks: [Plot.dot(rows, { x: "p50", y, fill: "subject", symbol: "query", r: 6, fillOpacity: 0.8, title: describe, tip: true })],
  });
}

function fixedCost(servers) {
  const total = (d) => d.schemas + d.instructions;
  const label = (d) => whole(d.schemas) + (d.instructions ? ` + ${whole(d.instructions)}` : "");
  chart("Tool schemas and instructions", "The model reads these on every turn, before any search. Instructions are the paler part.", {
    height: 60 + servers.length * 30,
    marginLeft: margin(servers.map((server) => server.subject)),
    marginRight: 100,
    marginBottom: 40,
    x: { label: "tokens", grid: true },
    y: { label: null, domain: servers.map((server) => server.subject) },
    marks: [
      Plot.barX(servers, { y: "subject", x: total, fill: "subject", fillOpacity: 0.4 }),
      Plot.barX(servers, { y: "subject", x: "schemas", fill: "subject" }),
      Plot.text(servers, { y: "subject", x: total, text: label, dx: 6, textAnchor: "start" }),
    ],
  });
}

for (const [corpus, rows] of d3.group(data.searches, (row) => row.corpus)) {
  add("h2", `Searching ${corpus}`);
  distributions(rows);
  const usual = rows.filter((row) => row.path !== "walk");
  if (usual.length) {
    tokensAgainstTime("Tokens against time", "Each server as it runs by default. The best is at the bottom left.",
      usual, "tokens in a reply", "median milliseconds");
  }
}
data.tasks.forEach(drawTasks);
if (data.servers.length) {
  add("h2", "The fixed cost");
  fixedCost(data.servers);
}
