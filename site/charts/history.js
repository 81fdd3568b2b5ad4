/**
 * Draws a forecast over time in the element `id`.
 *
 * `columns` holds equal-length arrays: `date`, `reconstructed`, and those that the views read. `views` maps each value of
 * the switch `switchId` to a view from `Site.historyViews`; the first is the default. `marks` are {date}, and `periods`
 * are {start, dem, rep}: the candidates' labels from each date on. The switch `rangeId` has the values `current` (the
 * last period), `all`, or a number of days.
 */
Site.mountHistory = (id, { columns, views, switchId, rangeId, marks = [], periods = [], who = Site.data.who, electionDay = Site.data.election_day }) => {
  const { formatDate } = Site.format;
  const { drawText, drawDateAxis, drawEndLabels, drawResultMarker, enableTooltips, getShortLabel, mountChart } = Site.chart;
  const MAX_JOINED_GAP_DAYS = 3; // The line breaks over a longer gap, where no forecast exists.
  const HALF_DAY_MILLISECONDS = 432e5;
  const allDays = columns.date.map((date, index) => ({
    ...Object.fromEntries(Object.entries(columns).map(([name, values]) => [name, values[index]])),
    date: new Date(date),
    names: periods.findLast((period) => period.start <= date) ?? { dem: who.dem.label, rep: who.rep.label },
  }));
  const lastDay = allDays.at(-1);
  let [view, days, redraw] = [Object.values(views)[0], allDays];

  /** Splits `days` into runs, between each pair of neighbours for which `isBoundary` is true. */
  function splitDays(isBoundary) {
    const runs = [];
    days.forEach((day, index) => (index && !isBoundary(days[index - 1], day) ? runs.at(-1).push(day) : runs.push([day])));
    return runs;
  }

  function selectRange(range) {
    const start = range === "current" ? new Date(lastDay.names.start ?? 0) : range === "all" ? 0 : d3.utcDay.offset(lastDay.date, -range);
    days = allDays.filter((day) => day.date >= start);
  }

  function shadeReconstructedDays(svg, x, top, bottom) {
    const getClampedX = x.copy().clamp(true);
    for (const run of splitDays((a, b) => a.reconstructed !== b.reconstructed).filter(([day]) => day.reconstructed)) {
      const [left, right] = [getClampedX(run[0].date - HALF_DAY_MILLISECONDS), getClampedX(+run.at(-1).date + HALF_DAY_MILLISECONDS)];
      svg.append("rect").attr("class", "rebuilt").attr("x", left).attr("width", right - left).attr("y", top).attr("height", bottom - top);
      if (right - left > 100) drawText(svg, "Reconstructed", left + 6, bottom - 7, { classes: "axis" });
    }
  }

  function drawMarks(svg, x, top, bottom) {
    let badgeX = -Infinity;
    marks.forEach((mark, index) => {
      const markX = x(new Date(mark.date));
      if (markX < x.range()[0] || markX > x.range()[1]) return;
      badgeX = Math.max(markX, badgeX + 17);
      svg.append("path").attr("class", "rule dashed").attr("fill", "none").attr("d", `M${badgeX},${top - 8}L${markX},${top}V${bottom}`);
      const badge = svg.append("g").attr("class", "badge").attr("transform", `translate(${badgeX},${top - 14})`);
      badge.append("circle").attr("r", 8);
      badge.append("text").attr("y", 4).text(index + 1);
    });
  }

  function drawSeries(svg, x, y, { party, getValues }) {
    const [bands, lines] = [".bands", ".lines"].map((layer) => svg.select(layer).append("g").attr("class", party));
    const getX = (day) => x(day.date);
    const [getLowY, getMiddleY, getHighY] = [0, 1, 2].map((index) => (day) => y(getValues(day)[index]));
    for (const run of splitDays((a, b) => d3.utcDay.count(a.date, b.date) > MAX_JOINED_GAP_DAYS)) {
      bands.append("path").attr("class", "band").attr("d", d3.area(getX, getLowY, getHighY)(run));
      lines.append("path").attr("class", "series").attr("d", d3.line(getX, getMiddleY)(run));
      if (run.length > 1) continue;
      bands.append("rect").datum(run[0]).attr("class", "band").attr("x", getX(run[0]) - 4).attr("width", 8)
        .attr("y", getHighY).attr("height", getLowY(run[0]) - getHighY(run[0]));
    }
    // Each party's symbol recurs along its line, so that crossing lines are distinguishable without colour.
    const symbolDays = d3.rollup(days, (run) => run.at(-1), (day) => Math.floor((getX(lastDay) - getX(day)) / 60));
    lines.append("g").selectAll("path").data(symbolDays.values()).join("path").attr("class", "solid")
      .attr("d", d3.symbol(party === "rep" ? d3.symbolSquare : d3.symbolCircle, (day) => (day === lastDay ? 70 : 38)))
      .attr("transform", (day) => `translate(${getX(day)},${getMiddleY(day)})`);
  }

  function drawHistory(frame) {
    const { svg, width, narrow } = frame;
    const [top, bottom, right] = [marks.length ? 46 : 28, narrow ? 270 : 340, width - 80];
    svg.attr("height", bottom + 26);
    const end = view.result ? new Date(electionDay) : lastDay.date;
    const x = d3.scaleUtc([Math.min(days[0].date, d3.utcDay.offset(end, -7)), end], [view.axisWidth ?? 28, right]);
    const values = view.series.flatMap(({ getValues }) => days.flatMap(getValues));
    const y = d3.scaleLinear(view.getDomain(view.result ? [...values, view.result.value] : values), [bottom, top]);

    drawText(svg, view.title, 0, 12, { classes: "axis" });
    shadeReconstructedDays(svg, x, top, bottom);
    view.drawAxis(svg, x, y);
    drawDateAxis(svg, x, bottom);
    drawMarks(svg, x, top, bottom);
    for (const layer of ["bands", "lines"]) svg.append("g").attr("class", layer);
    for (const series of view.series) drawSeries(svg, x, y, series);
    const labels = view.series.map(({ party, getValues }) => {
      const value = getValues(lastDay)[1];
      return { y: y(value), lines: [party ? getShortLabel(party, who) : "Forecast", view.formatValue(value)], classes: party };
    });
    if (view.result) {
      drawResultMarker(svg, right, y(view.result.value));
      labels.push({ y: y(view.result.value), lines: ["Result", view.result.text] });
    }
    drawEndLabels(svg, right + 10, bottom, labels);

    enableTooltips(frame, {
      label: `${view.title}, from ${formatDate(days[0].date)} to ${formatDate(lastDay.date)}.`,
      items: days,
      ignoreY: true,
      getPosition: (day) => [x(day.date), d3.min(view.series, ({ getValues }) => y(getValues(day)[1]))],
      getLines: (day) => [formatDate(day.date), ...view.getLines(day), day.reconstructed && "Reconstructed"],
    });
  }

  Site.bindSwitch(switchId, (name) => ((view = views[name]), redraw?.()));
  Site.bindSwitch(rangeId, (range) => (selectRange(range), redraw?.()));
  redraw = mountChart(id, drawHistory);
};

// The views of `mountHistory`. A series' `getValues(day)` returns [low, middle, high].
Site.historyViews = (() => {
  const { formatChance, formatMargin, formatOdds } = Site.format;
  const { drawGridLines, drawMarginAxis } = Site.chart;
  const PARTIES = ["dem", "rep"];
  const formatRange = ([low, middle, high], format) => `${format(middle)} (${format(low)} to ${format(high)})`;

  /** Reads the columns `p_dem` and, if it exists, `p_rep`. */
  function createChanceView({ title = "Chance of winning, in 100" } = {}) {
    const getChance = (day, party) => day[`p_${party}`] ?? 1 - day.p_dem;
    return {
      title,
      series: PARTIES.map((party) => ({ party, getValues: (day) => Array(3).fill(getChance(day, party)) })),
      getDomain: () => [0, 1],
      drawAxis: (svg, x, y) => drawGridLines(svg, x, y, [0, 0.25, 0.5, 0.75, 1], (chance) => 100 * chance, 0.5),
      formatValue: (chance) => `${formatOdds(chance)} in 100`,
      getLines: (day) => PARTIES.map((party) => `${day.names[party]}: ${formatChance(getChance(day, party))}`),
    };
  }

  /** Reads the Democratic count out of `total` from `column`, as [q10, q50, q90], and the Republican count from
   * `repColumn` or else as the remainder. `result` is the actual Democratic count. */
  function createCountView({ title, column, repColumn, total, majority, result }) {
    const getCounts = (day, party) => (party === "dem" ? day[column] : day[repColumn] ?? day[column].map((count) => total - count).reverse());
    const padding = total / 36;
    return {
      title,
      series: PARTIES.map((party) => ({ party, getValues: (day) => getCounts(day, party) })),
      getDomain: (values) => [Math.max(0, d3.min(values) - padding), Math.min(total, d3.max(values) + padding)],
      drawAxis: (svg, x, y) => drawGridLines(svg, x, y, [majority, ...y.ticks(5).filter((tick) => Number.isInteger(tick) && Math.abs(y(tick) - y(majority)) > 16)], String, majority),
      formatValue: Math.round,
      result: result != null && { value: result, text: `D ${result}` },
      getLines: (day) => PARTIES.map((party) => `${day.names[party]}: ${formatRange(getCounts(day, party), Math.round)}`),
    };
  }

  /** Reads the column `dem_share`, as a number or as [q10, mean, q90]. `result` is the actual share. */
  function createMarginView({ title, result }) {
    const getValues = ({ dem_share: share }) => (Array.isArray(share) ? share : Array(3).fill(share));
    return {
      title,
      axisWidth: 42,
      series: [{ getValues }],
      getDomain: (values) => [Math.min(d3.min(values), 0.495) - 0.005, Math.max(d3.max(values), 0.505) + 0.005],
      drawAxis: drawMarginAxis,
      formatValue: formatMargin,
      result: result != null && { value: result, text: formatMargin(result) },
      getLines: (day) => [
        `${day.names.dem} v. ${day.names.rep}`,
        Array.isArray(day.dem_share) ? formatRange(day.dem_share.toReversed(), formatMargin) : formatMargin(day.dem_share),
      ],
    };
  }

  return { createChanceView, createCountView, createMarginView };
})();

if (Site.data.ev_histogram) {
  const { days, marks, matchup_periods: periods, result } = Site.data;
  const { createChanceView, createCountView, createMarginView } = Site.historyViews;
  const views = {
    chance: createChanceView(),
    dem_ev: createCountView({ title: "Electoral votes, with the 80% range", column: "dem_ev", total: 538, majority: 270, result: result?.dem_ev }),
    dem_share: createMarginView({ title: "Popular-vote margin, with the 80% range", result: result?.dem_share }),
  };
  Site.mountHistory("history-chart", { columns: days, views, marks, periods, switchId: "history-view", rangeId: "history-range" });
}
