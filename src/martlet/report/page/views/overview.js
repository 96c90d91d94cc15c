// The first screen: spend, its trend, the top savings and dbt's health.
function spendTile() {
  const days = inRange(data.spend.days);
  const unpriced = total(days, "unpriced");
  const detail = days.length ? `${counted(total(days, "jobs"), "job")}, ${span(days[0].day, days.at(-1).day)}` : "No jobs in these dates";
  return tile("BigQuery spend", usd(sum(days, "usd")), detail + (unpriced ? `. ${count(unpriced)} have no known price.` : ""));
}

// Whole weeks against as many before them. The logs' first and last days may be partial, so they stay out.
function trendTile() {
  const whole = data.spend.days.slice(1, -1);
  const last = inRange(whole).at(-1)?.day;
  const room = last ? Math.min((daysBetween(whole[0].day, last) + 1) / 2, Math.max(7, daysBetween(chosen.from, last) + 2)) : 0;
  const length = 7 * Math.min(4, Math.floor(room / 7));
  if (!length) return tile("Trend", "–", "It takes two whole weeks of jobs");
  const periods = [0, length].map((back) => inRange(whole, { from: addDays(last, 1 - length - back), to: addDays(last, -back) }));
  const [now, before] = periods.map((days) => sum(days, "usd"));
  if (before == null) return tile("Trend", "–", "No priced jobs are loaded for the weeks before");
  const idle = 2 * length - periods.flat().length;
  const change = ratio(now == null ? null : now - before, before);
  const detail = `${usd(now)} in the ${length} days to ${day(last)}, after ${usd(before)} in the ${length} before`
    + (idle ? `. No jobs are loaded for ${count(idle)} of these days.` : "");
  return tile("Trend", signed(percent)(change), detail, change > 0.05 ? "bad" : change < -0.05 ? "good" : "");
}

function healthTile() {
  const { trouble, checked } = data.findings;
  const run = data.dbt.runs.find(({ id }) => id === checked[0].id);
  if (run && !trouble.length && !data.dbt.days.length) return tile("Pipeline health", "–", "No results of a build are recorded");
  const tone = trouble.some(({ kind }) => kind === "failure") ? "bad" : trouble.length ? "warn" : "good";
  const detail = run ? `In the dbt ${run.command ?? "run"} of ${moment(run.started)}` : "In the latest dbt build";
  return tile("Pipeline health", trouble.length ? counted(trouble.length, "finding") : "No findings", detail, tone);
}

const listItem = (title, detail, end) => h("li", {}, h("div", {}, title, h("p.note", { title: detail }, detail)), end);

function topSavings() {
  const { savings } = data.findings;
  const items = savings.slice(0, 5).map((finding, n) =>
    listItem(link(adviceTitle(finding), "savings", String(n + 1)), finding.subject,
      h("strong.good", {}, usd(finding.saving_usd_per_month))));
  return card({ title: "Top savings a month", half: true, beside: savings.length > 5 && link("All findings", "savings") },
    items.length ? h("ol.list", {}, items) : note("No saving was found. Run martlet advise to see what could not be judged."));
}

function topTrouble() {
  const { trouble } = data.findings;
  const items = trouble.slice(0, 4).map((finding) =>
    listItem(troubleSubject(finding), finding.detail, troublePill(finding.kind)));
  const { runs, failed, dates } = runTotals();
  const record = runs > 0 && listItem(`${count(runs - failed)} of ${counted(runs, "run")} had no failure`,
    dates, h("strong", {}, percent((runs - failed) / runs)));
  return card({ title: "Pipeline health", half: true, beside: link("All runs", "runs") },
    !items.length && note("Nothing was found in what has been recorded."),
    h("ul.list", {}, items, record));
}

views.overview = {
  title: "Overview",
  heading: "Warehouse report",
  lead: "What BigQuery costs, what could be saved, and whether dbt is healthy.",
  isDated: true,
  draw: () => [
    tiles(data.spend && [spendTile(), trendTile()], data.findings?.savings && savingsTile(), data.dbt && healthTile()),
    data.spend
      ? card({ title: "Daily spend by client", beside: link("Break it down", "cost") },
          stackedDays("Daily spend by client", inRange(data.spend.client), "usd", usd, isNarrow() ? {} : { height: 230 }))
      : howToGet("spend"),
    data.findings?.savings && topSavings(),
    data.dbt ? topTrouble() : howToGet("dbt", Boolean(data.findings?.savings)),
  ],
};
