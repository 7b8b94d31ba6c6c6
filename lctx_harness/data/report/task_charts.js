// The charts of an eval record. charts.js supplies chart() and the other helpers, and calls drawTasks.
"use strict";

const DEAREST = 12;

// On a narrow page a group's name goes above its rows, where it has the whole width.
function groups(names, rowsEach) {
  return {
    height: 70 + names.length * (rowsEach * 18 + (NARROW ? 28 : 12)),
    marginLeft: NARROW ? 12 : margin(names),
    marginTop: 24,
    marginBottom: 40,
    fy: { domain: names, label: null, axis: NARROW ? null : "left", padding: NARROW ? 26 / (26 + rowsEach * 18) : 0.2 },
  };
}

const namesAbove = (names) => NARROW
  ? Plot.text(names, { fy: (name) => name, frameAnchor: "top-left", dy: -14, fontWeight: 600, lineWidth: WIDTH / 14, textOverflow: "ellipsis-middle", stroke: "white", fill: "currentColor" })
  : null;

const legendOf = (shown) => ({ domain: shown, range: shown.map((name) => d3.schemeObservable10[subjects.indexOf(name) % 10]), legend: true });

function ratios({ ratios: rows, subjects: [base, ...others], unit }) {
  const names = [...new Set(rows.map((row) => row.group))];
  const place = { y: "subject", fy: "group" };
  const [low, high] = d3.extent([1, ...rows.flatMap((row) => [row.ratio, row.low, row.high])]);
  const room = (high - low || 1) * 0.05;
  const label = (d) => d.ratio.toFixed(2) + (d.lost > 0 ? `, fails ${d.lost} more` : "");
  chart(`Cost against ${base}`, `The ratio of total ${unit}, with its 95% interval. Left of the line is cheaper. The number of tasks is in brackets.`, {
    ...groups(names, others.length),
    marginRight: 12 + 7 * d3.max(rows, (row) => label(row).length),
    color: legendOf(others),
    x: { label: "ratio", grid: true, domain: [low - room, high + room], ticks: NARROW ? 4 : 8 },
    y: { domain: others, axis: null },
    marks: [
      Plot.ruleX([1]),
      namesAbove(names),
      Plot.ruleY(rows, { ...place, x1: "low", x2: "high", stroke: "subject", strokeWidth: 3 }),
      Plot.dot(rows, { ...place, x: "ratio", fill: "subject", r: 5 }),
      Plot.text(rows, { ...place, frameAnchor: "right", textAnchor: "start", dx: 6, text: label }),
    ],
  });
}

function dearest({ costs, subjects: sides, unit }) {
  const ranked = d3.groupSort(costs, (own) => -d3.max(own, (row) => row.cost), (row) => row.task);
  const names = ranked.slice(0, DEAREST);
  const rows = costs.filter((row) => names.includes(row.task));
  const place = { y: "subject", fy: "task", x: "cost" };
  const title = names.length < ranked.length ? `The ${names.length} dearest of ${ranked.length} tasks` : "Tasks, dearest first";
  chart(title, `In ${unit}. A pale bar is a task that was not passed.`, {
    ...groups(names, sides.length),
    marginRight: 90,
    color: legendOf(sides),
    x: { label: unit, grid: true, ticks: NARROW ? 4 : 8 },
    y: { domain: sides, axis: null },
    marks: [
      namesAbove(names),
      Plot.barX(rows, { ...place, fill: "subject", fillOpacity: (d) => (d.passed ? 1 : 0.35) }),
      Plot.text(rows, { ...place, text: (d) => figure(d.cost) + (d.passed ? "" : " FAIL"), dx: 5, textAnchor: "start" }),
    ],
    opacity: { type: "identity" },
  });
}

function everyTask({ costs, subjects: sides, unit }) {
  const rows = d3.groups(costs, (row) => row.subject)
    .flatMap(([, own]) => d3.sort(own, (row) => -row.cost).map((row, index) => ({ ...row, rank: index + 1 })));
  chart("Every task", "Each subject's tasks from its dearest to its cheapest. A ring is a task that was not passed.", {
    height: 300,
    marginLeft: 56,
    marginTop: 30,
    marginBottom: 40,
    color: legendOf(sides),
    x: { label: "tasks", tickFormat: "d" },
    y: { label: unit, grid: true, zero: true },
    marks: [
      Plot.dot(rows.filter((row) => row.passed), { x: "rank", y: "cost", fill: "subject", r: 2.5 }),
      Plot.dot(rows.filter((row) => !row.passed), { x: "rank", y: "cost", stroke: "subject", r: 4 }),
      Plot.tip(rows, Plot.pointer({ x: "rank", y: "cost", title: (d) => `${d.task}\n${d.subject}: ${figure(d.cost)}` })),
    ],
  });
}

function drawTasks(evaluation) {
  add("h2", `Whole tasks: ${evaluation.name}`);
  if (evaluation.ratios.length) ratios(evaluation);
  if (evaluation.costs.length) dearest(evaluation);
  if (evaluation.costs.length > DEAREST * evaluation.subjects.length) everyTask(evaluation);
}
