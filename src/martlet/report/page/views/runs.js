// dbt's runs, what is wrong with the latest, and a run's timeline.
const FAILED = ["error", "fail", "runtime error", "partial success"];
const statusTone = (status) => (FAILED.includes(status) ? "bad" : status === "warn" ? "warn" : status === "skipped" ? "" : "good");
const troublePill = (kind) => pill(words(kind), kind === "failure" ? "bad" : "warn");
const troubleSubject = (finding) => finding.name + (finding.column_name ? `.${finding.column_name}` : "");

function runTotals() {
  const days = inRange(data.dbt.days);
  return { runs: total(days, "runs"), failed: total(days, "failed"), dates: days.length > 0 && span(days[0].day, days.at(-1).day) };
}

function runResult(run) {
  if (run.has_failed) return pill(run.failed ? `${count(run.failed)} failed` : `Exit code ${run.exit_code}`, "bad");
  return run.warned ? pill(counted(run.warned, "warning"), "warn") : pill("Passed", "good");
}

function timeline(run) {
  const steps = data.dbt.steps.filter((step) => step.run === run.id);
  if (!steps.length) return note(run.nodes ? "Only the newest runs' timelines fit in the report." : "This run has no results.");
  const timed = steps.filter((step) => step.ended != null && step.seconds != null);
  const start = timed.reduce((least, step) => Math.min(least, step.ended - step.seconds), Infinity);
  const [size, unit] = timed.some((step) => step.ended - start > 300) ? [60, " min"] : [1, " s"];
  // A short run gets a lane for each node, and a long one for each thread.
  const byNode = timed.length <= 40;
  const threads = distinct(timed, "thread").sort(collator.compare);
  timed.sort((a, b) => a.ended - a.seconds - (b.ended - b.seconds));
  const lanes = byNode ? timed.map((step) => literal(clipped(step.name, isNarrow() ? 18 : 40))) : threads.map((_, n) => `Thread ${n + 1}`);
  const fillOf = (step) => ({ bad: "bad", warn: "c2" })[statusTone(step.status)] ?? (step.resource_type === "test" ? "c1" : "c0");
  const bars = timed.length > 0 && chart("The run's nodes over time", [{
    type: "bar", orientation: "h", y: timed.map((step, n) => (byNode ? n : threads.indexOf(step.thread))), width: 0.72,
    base: timed.map((step) => (step.ended - step.seconds - start) / size), x: timed.map((step) => step.seconds / size),
    text: timed.map((step) => literal(step.name)), textposition: byNode ? "none" : "inside", insidetextanchor: "start", textangle: 0, insidetextfont: { color: "#fff" },
    customdata: timed.map((step) => literal(`${step.name}: ${step.status}, ${duration(step.seconds)}`)), hovertemplate: "%{customdata}<extra></extra>",
    marker: { color: timed.map((step) => colour(fillOf(step))), line: { color: colour("card"), width: byNode || timed.length > 300 ? 0 : 1 } },
  }], {
    height: Math.min(700, 50 + (byNode ? 16 : 36) * lanes.length), barmode: "overlay", uniformtext: { mode: "hide", minsize: 10 },
    xaxis: { showgrid: true, ticksuffix: unit },
    yaxis: { showgrid: false, range: [lanes.length - 0.5, -0.5], tickvals: lanes.map((_, n) => n), ticktext: lanes, tickfont: { size: 11 } },
  });
  return [bars, bars && note("Tests are green, failures red, and the rest blue."), table("nodes of the run", [
    textColumn("Node", "name"), plainColumn("Type", "resource_type"),
    plainColumn("Status", "status", (status) => pill(status, statusTone(status))), numberColumn("Time", "seconds", duration),
  ], steps.sort((a, b) => FAILED.includes(b.status) - FAILED.includes(a.status) || b.seconds - a.seconds), { size: 6 })];
}

function runChart(runs, choose) {
  const trace = (name, tone, own) => ({
    name, mode: "markers", x: own.map((run) => run.started), y: own.map((run) => run.seconds && run.seconds / 60),
    ids: own.map((run) => run.id), marker: { color: colour(tone), size: tone === "bad" ? 10 : 7, symbol: tone === "bad" ? "x" : "circle" },
    customdata: own.map((run) => `${moment(run.started)}: ${duration(run.seconds)}`), hovertemplate: "%{customdata}<extra></extra>",
  });
  const ends = [addDays(runs.at(-1).day, -1), addDays(runs[0].day, 2)];
  return chart("How long each run took", [trace("Passed", "c0", runs.filter((run) => !run.has_failed)), trace("Failed", "bad", runs.filter((run) => run.has_failed))],
    { height: 220, xaxis: { ...dateAxis(ends), range: ends }, yaxis: { ticksuffix: " min" } }, (point) => choose(point.id));
}

views.runs = {
  title: "dbt runs",
  lead: "What went wrong in the latest build, and how each run went.",
  needs: "dbt",
  isDated: true,
  draw() {
    const runs = inRange(data.dbt.runs).filter((run) => run.did_work);
    const all = runTotals();
    const listed = counted(data.dbt.runs.length, "invocation");
    const { trouble, checked: [{ unjudged }] } = data.findings;
    const findings = card({ title: "Findings in the latest build" },
      table("findings", [
        plainColumn("Kind", "kind", troublePill), textColumn("Where", "node_id", (_, row) => troubleSubject(row)),
        textColumn("What", "detail"), textColumn("Downstream", "downstream", (names, { affected }) =>
          (names.join(", ") || "–") + (affected > names.length ? ` and ${count(affected - names.length)} more` : "")),
      ], trouble, { filter: trouble.length > 8 }),
      note(`${unjudged ? `${counted(unjudged, "figure")} had too little history to be judged. ` : ""}For dbt's own messages, run martlet observe check.`));
    if (!all.runs) return [findings, card({ title: "Runs" }, note("No runs in these dates."))];
    const summary = tiles(healthTile(), tile("Runs", count(all.runs), all.dates),
      tile("With a failure", count(all.failed), `${percent(all.failed / all.runs)} of runs`),
      runs[0] && tile("Latest run took", duration(runs[0].seconds), counted(runs[0].nodes, "node")));
    if (!runs.length) return [summary, findings, card({ title: "Runs" }, note(`Only the newest ${listed} are listed.`))];
    const panel = h("div.table");
    const show = (id) => replace(panel, timeline(runs.find((run) => run.id === id)));
    const menu = picker("Run", runs.map((run) => [run.id, `${moment(run.started)}, ${run.command ?? "run"}`]), runs[0].id, show);
    const choose = (id) => show((menu.value = id)).scrollIntoView({ block: "nearest" });
    show(runs[0].id);
    return [
      summary,
      findings,
      card({ title: "Timeline", beside: menu }, panel),
      card({ title: "Runs" }, runChart(runs, choose), table("runs", [
        plainColumn("Started", "started", (at, run) => action(moment(at), () => choose(run.id))), plainColumn("Project", "project"),
        plainColumn("Command", "command"), plainColumn("Target", "target"), plainColumn("Result", "failed", (_, run) => runResult(run)),
        numberColumn("Nodes", "nodes"), numberColumn("Skipped", "skipped"), numberColumn("Time", "seconds", duration),
      ], runs, { size: 8 }), note(`From the newest ${listed}.`)),
    ];
  },
};
