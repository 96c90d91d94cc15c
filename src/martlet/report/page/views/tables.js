// Importance against threat, and what each table's scores are made of.
const COMPONENTS = {
  service_account_queries: "Service account jobs",
  dbt_queries: "dbt jobs",
  egress_use: "Jobs, times client tier",
  user_breadth: "People, in 30 days",
  service_account_egress: "Egress jobs",
  cost_to_query: "Cost of people's jobs",
  cost_to_build: "Cost to build",
  daily_errors: "Failed jobs",
};
const shortName = (table) => table.split(".").slice(-2).join(".");

function scoreParts(scored) {
  return ["importance", "threat"].map((score) => {
    const parts = data.spend.weights.filter((row) => row.score === score).map(({ component, weight }) => ({
      component, weight, amount: scored[component], rank: scored[`${component}_rank`], points: weight * (scored[`${component}_rank`] ?? NaN),
    }));
    return table(`${score} components`, [
      plainColumn(`${words(score)} ${decimal(scored[`${score}_score`])}`, "component", (name) => COMPONENTS[name]),
      numberColumn("Amount", "amount", (amount, { component }) => (component.startsWith("cost") ? usd : count)(amount)),
      numberColumn("Rank", "rank"), numberColumn("Weight", "weight", (weight) => digits(weight, 2)), numberColumn("Points", "points", decimal),
    ], parts, { filter: false });
  });
}

function scoreChart(scores, choose) {
  const axis = (text) => ({ title: { text }, range: [-5, 108], showgrid: true, dtick: 25, rangemode: "normal" });
  const labelled = [];
  const leaders = scores.slice(0, 30);
  const text = leaders.map((row) => {
    const isCrowded = leaders.some((other) => {
      const ahead = (other.importance_score - row.importance_score) * (row.importance_score < 50 ? 1 : -1);
      return (labelled.includes(other) ? Math.abs(ahead) < 45 : ahead > 1 && ahead < 25) && Math.abs(other.threat_score - row.threat_score) < 4;
    });
    return labelled.length < 10 && !isCrowded && labelled.push(row) ? literal(clipped(row.qualified_table_name.split(".").at(-1), 24)) : "";
  });
  return chart("Importance against threat", [{
    mode: "markers+text", x: scores.map((row) => row.importance_score), y: scores.map((row) => row.threat_score),
    text, textposition: scores.map((row) => `middle ${row.importance_score < 50 ? "right" : "left"}`), cliponaxis: false, customdata: scores.map((row) => literal(row.qualified_table_name)),
    hovertemplate: "%{customdata}<br>Importance %{x:.1f}, threat %{y:.1f}<extra></extra>",
    marker: { size: scores.length > 100 ? 7 : 12, opacity: 0.8, color: scores.map((row) => colour(row.importance_score >= 50 && row.threat_score >= 50 ? "c4" : "c0")) },
  }], {
    height: 400, xaxis: axis("Importance: how much depends on it"), yaxis: axis("Threat: cost and risk"),
    shapes: [{ type: "rect", x0: 50, y0: 50, x1: 108, y1: 108, layer: "below", line: { width: 0 }, fillcolor: colour("c4"), opacity: 0.07 }],
  }, (point) => choose(scores[point.pointIndex]));
}

views.tables = {
  title: "Tables",
  lead: "Which tables matter most, and which are the greatest risk. Start at the top right.",
  needs: "spend",
  draw() {
    const scores = data.spend.scores ?? [];
    if (!scores.length) return card({ title: "No table has a score" }, note("Scores need jobs that name their tables."));
    const detail = h("div.table");
    const show = (scored) => fill(detail, h("strong", {}, scored.qualified_table_name), scoreParts(scored),
      note(`Amounts are for the 7 days to ${day(scored.report_date)}. Ranks run from 0 to 100 among that day's tables.`));
    const choose = (scored) => show(scored).scrollIntoView({ block: "nearest" });
    const score = (title, key) => numberColumn(title, key, (value) => meter(value / 100, decimal(value)));
    show(scores[0]);
    return [
      card({ title: "Importance against threat", half: true }, scoreChart(scores, choose)),
      card({ title: "Why it scores so", half: true }, detail),
      card({ title: "Tables by priority" }, note("Up to 1,000 of those used in the last 30 days. Choose one to see its components."),
        table("table scores", [
          textColumn("Table", "qualified_table_name", (name, row) => action(wrappable(name), () => choose(row))),
          score("Priority", "priority_score"), score("Importance", "importance_score"), score("Threat", "threat_score"),
          numberColumn("People", "user_breadth"), plainColumn("Last used", "report_date", day),
        ], scores)),
    ];
  },
};
