"use strict";

const MOST_SERIES = 10;
const MOST_BARS = 30;
const MOST_TABLE_ROWS = 500;
const $ = (id) => document.getElementById(id);
let metrics = [];
let latest = 0;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

async function ask(path, body) {
  const headers = $("token").value ? { Authorization: `Bearer ${$("token").value}` } : {};
  const response = await fetch(path, body ? { method: "POST", headers, body: JSON.stringify(body) } : { headers });
  if (response.status === 401) $("token-row").hidden = false;
  if (!response.ok) throw new Error((await response.json()).error);
  return response;
}

function fail(error) {
  $("error").textContent = error.message;
  $("error").hidden = false;
  $("answer").hidden = true;
}

function question() {
  return {
    metrics: [$("metric").value],
    grain: $("grain").value || null,
    dimensions: [...$("dimensions").querySelectorAll(":checked")].map((box) => box.value),
    secondary_calculations: $("calc").value && $("grain").value ? [$("calc").value] : [],
    start_date: $("start").value || null,
    end_date: $("end").value || null,
  };
}

function showMetric() {
  const metric = metrics.find((each) => each.name === $("metric").value);
  const grains = metric.time_grains;
  const kept = grains.includes($("grain").value) ? $("grain").value : grains[0] ?? "";
  $("grain").replaceChildren(...grains.map((grain) => new Option(grain, grain)), new Option("none", ""));
  $("grain").value = kept;
  $("dimensions").replaceChildren(
    ...metric.dimensions.map((value) => element("label", {}, element("input", { type: "checkbox", value }), ` ${value}`)),
  );
  $("title").textContent = metric.label || metric.name;
  $("description").textContent = metric.description;
}

// Plotly reads a few HTML tags in labels.
const plain = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");

function draw(asked, rows) {
  const column = asked.secondary_calculations.length && rows.length ? Object.keys(rows[0]).at(-1) : asked.metrics[0];
  const series = new Map();
  for (const row of rows) {
    const key = JSON.stringify(asked.dimensions.map((name) => row[name]));
    const name = plain(asked.dimensions.map((name) => row[name] ?? "NULL").join(", ") || column);
    if (!series.has(key)) series.set(key, { name, x: [], y: [], weight: 0, mode: "lines+markers" });
    const one = series.get(key);
    one.x.push(row[`date_${asked.grain}`]);
    one.y.push(row[column]);
    one.weight += Math.abs(row[column]) || 0;
  }
  const largest = [...series.values()].sort((a, b) => b.weight - a.weight).slice(0, asked.grain ? MOST_SERIES : MOST_BARS);
  const bars = [{ type: "bar", x: largest.map((one) => one.name), y: largest.map((one) => one.y[0]) }];
  const layout = {
    height: 380,
    margin: { t: 10, r: 10 },
    showlegend: Boolean(asked.grain && asked.dimensions.length),
    xaxis: { type: asked.grain ? "date" : "category", automargin: true },
    yaxis: { title: { text: column }, rangemode: "tozero", automargin: true },
  };
  Plotly.react("chart", asked.grain ? largest : bars, layout, { displayModeBar: false, responsive: true });
  return series.size > largest.length ? ` The chart shows the largest ${largest.length} of ${series.size} series.` : "";
}

// A JavaScript number holds 15 digits, so a longer total or id stays the text that was sent.
const exact = (key, value, parsed) =>
  typeof value === "number" && Math.abs(value) >= 1e13 && String(value) !== parsed.source ? parsed.source : value;

// Eight digits hide the noise of floats, but an amount keeps its cents.
const rounded = (value) => +(Math.abs(value) < 1e6 ? value.toPrecision(8) : value.toFixed(2));

function tabulate(rows) {
  const columns = Object.keys(rows[0] ?? {});
  const style = (name) => ({ className: rows.some((row) => typeof row[name] === "number") ? "number" : "" });
  const styles = columns.map(style);
  const text = (value) => (typeof value === "number" ? rounded(value) : value ?? "NULL");
  const line = (tag, values) => element("tr", {}, ...values.map((value, n) => element(tag, styles[n], String(text(value)))));
  const body = rows.slice(0, MOST_TABLE_ROWS).map((row) => line("td", columns.map((name) => row[name])));
  $("rows").replaceChildren(element("table", {}, line("th", columns), ...body));
  return rows.length > MOST_TABLE_ROWS ? ` The table shows the first ${MOST_TABLE_ROWS}.` : "";
}

async function refresh() {
  const turn = ++latest;
  const asked = question();
  $("calc").disabled = !asked.grain;
  $("status").textContent = "Running…";
  try {
    const rows = JSON.parse(await (await ask("api/query", asked)).text(), exact);
    const sql = await (await ask("api/sql", asked)).text();
    if (turn !== latest) return;
    $("error").hidden = true;
    $("answer").hidden = false;
    $("sql").textContent = sql;
    $("status").textContent = `${rows.length} ${rows.length === 1 ? "row" : "rows"}.${tabulate(rows)}${draw(asked, rows)}`;
  } catch (error) {
    if (turn === latest) fail(error);
  }
}

async function start() {
  metrics = (await (await ask("api/metrics")).json()).filter((metric) => !metric.problem);
  $("metric").replaceChildren(...metrics.map((metric) => new Option(metric.name, metric.name)));
  showMetric();
  await refresh();
}

async function download() {
  const csv = await (await ask("api/query", { ...question(), format: "csv" })).blob();
  element("a", { href: URL.createObjectURL(csv), download: `${$("metric").value}.csv` }).click();
}

$("form").addEventListener("submit", (event) => event.preventDefault());
$("form").addEventListener("change", ({ target }) => {
  if (target.id === "token") return start().catch(fail);
  if (target.id === "metric") showMetric();
  return refresh();
});
$("download").addEventListener("click", () => download().catch(fail));
start().catch(fail);
