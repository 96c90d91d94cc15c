// Column sizes as a treemap, and their growth.
const GROWTH_BANDS = [[0.25, "#d1495b", "over 25%"], [0.1, "#c46a1a", "10% to 25%"], [0.01, "#4a76dd", "1% to 10%"], [-Infinity, "#1f8a80", "less, or shrank"]];
const MOST_BOXES = 15;
const UNKNOWN_GROWTH = "#6f7a8e";

function growthColour(field) {
  if (field.growth_bytes == null) return UNKNOWN_GROWTH;
  const growth = field.growth ?? (field.growth_bytes > 0 ? Infinity : 0);
  return GROWTH_BANDS.find(([least]) => growth > least)[1];
}
const growthText = (growth, field) => (growth == null && field.growth_bytes > 0 ? "new" : signed(percent)(growth));

function treemap(fields) {
  const boxes = [];
  const add = (parent, label, value, color, text = "") => boxes.push({ parent, label, value, color, text }) - 1;
  // What is too light to be listed still takes its room.
  function nest(parent, whole, rows, [level, ...deeper]) {
    let left = whole;
    const largest = [...groups(rows, (row) => row[level.name])].sort(([, a], [, b]) => b[0][level.size] - a[0][level.size]);
    for (const [name, own] of largest.slice(0, MOST_BOXES)) {
      const [first] = own;
      const size = first[level.size];
      left -= size;
      if (deeper.length) nest(add(parent, name.slice(level.within ? first[level.within].length + 1 : 0), size, colour(level.fill)), size, own, deeper);
      else add(parent, name, size, growthColour(first), first.growth_bytes == null ? "" : growthText(first.growth, first));
    }
    if (left > whole * 1e-6) add(parent, "(others)", left, colour("rest"));
  }
  nest(add("", "All", fields[0].all_bytes, colour("card")), fields[0].all_bytes, fields.filter((field) => field.bytes > 0), [
    { name: "dataset_name", size: "dataset_bytes", fill: "line" },
    { name: "table_name", size: "table_bytes", fill: "soft", within: "dataset_name" },
    { name: "field", size: "bytes" },
  ]);
  const parents = new Set(boxes.map((box) => box.parent));
  return chart("Bytes by dataset, table and column", [{
    type: "treemap", ids: boxes.map((_, n) => `n${n}`), parents: boxes.map((box) => (box.parent === "" ? "" : `n${box.parent}`)),
    labels: boxes.map((box) => literal(box.label)), values: boxes.map((box, n) => (parents.has(n) ? 0 : box.value)),
    text: boxes.map((box) => `${bytes(box.value)}<br>${literal(box.text)}`), textinfo: "label+text", hovertemplate: "%{label}<br>%{text}<extra></extra>",
    textfont: { color: boxes.map((box, n) => (parents.has(n) || box.color === colour("rest") ? colour("ink") : "#fff")) }, pathbar: { visible: false }, tiling: { pad: 2 },
    marker: { colors: boxes.map((box) => box.color), line: { width: 0 }, pad: { t: 22, l: 3, r: 3, b: 3 }, cornerradius: 4 },
  }], { height: 460, margin: { l: 0, r: 0, t: 0, b: 0 }, uniformtext: { mode: "hide", minsize: 10 } });
}

function sizeTrend() {
  const { trend } = data.sizes;
  const unit = byteUnit(Math.max(...trend.map((row) => row.bytes)));
  const traces = [...groups(trend, (row) => row.table_name)].sort(([, a], [, b]) => b.at(-1).bytes - a.at(-1).bytes)
    .map(([name, rows]) => lineOf(shortName(name), rows, (row) => ratio(row.bytes, unit.size), (row) => bytes(row.bytes)));
  return distinct(trend, "day").length < 2
    ? note("Measure again on another day to see growth.")
    : chart("Size of the heaviest tables", traces, { height: 300, hovermode: "x unified", showlegend: true, xaxis: dateAxis(distinct(trend, "day")), yaxis: { ticksuffix: ` ${unit.name}` } });
}

views.sizes = {
  title: "Sizes",
  lead: "Which columns weigh most, as last measured, and how they grew in about 30 days.",
  needs: "sizes",
  draw() {
    const { fields, grown: [grown] } = data.sizes;
    const [top] = fields;
    if (!top?.all_bytes) return howToGet("sizes");
    const key = [...GROWTH_BANDS, [null, UNKNOWN_GROWTH, "unknown"]].map(([, color, text]) =>
      h("span.note", {}, h("span", { style: `color:${color}` }, " ■ "), text));
    return [
      tiles(
        tile("Measured", bytes(top.all_bytes), `In ${counted(top.all_fields, "column")}${top.unknown_fields ? `, ${count(top.unknown_fields)} of unknown size` : ""}`),
        tile("Storage a month", usd(top.all_usd), "Of the measured columns"),
        tile("Heaviest column", bytes(top.bytes), `${shortName(top.table_name)}.${top.field}`),
        grown && tile("Grew most", signed(bytes)(grown.growth_bytes), `${shortName(grown.table_name)}.${grown.field}, since ${day(grown.from_date)}`)),
      card({ title: "Bytes by column", beside: h("div.controls", {}, note("Growth:"), key) }, treemap(fields)),
      card({ title: "The heaviest tables over time" }, sizeTrend()),
      card({ title: "Columns" }, fields.length < top.all_fields && note(`The heaviest ${count(fields.length)}. The catalog has more.`),
        table("column sizes", [
          textColumn("Column", "field"), numberColumn("Size", "bytes", bytes),
          textColumn("Table", "table_name", (name, row) => [name, row.covers !== "whole table" && note(`${row.covers} only`)]),
          numberColumn("A month", "usd", usd), numberColumn("Grew by", "growth_bytes", signed(bytes)),
          numberColumn("Growth", "growth", growthText), plainColumn("Since", "from_date", day), plainColumn("Measured", "size_date", day),
        ], fields)),
    ];
  },
};
