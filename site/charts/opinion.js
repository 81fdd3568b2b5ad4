/** Returns the polls in the rows of `components.poll_table`, as {date, share, getLines}, dated at mid-fieldwork. */
Site.readPollTable = (id = "poll-table") => [...document.querySelectorAll(`#${id} tbody tr`)].map((row) => {
  const { formatDate, formatMargin } = Site.format;
  const [start, end] = [row.dataset.start, row.dataset.end].map((date) => new Date(date));
  const share = Number(row.dataset.share);
  const getLines = () => {
    const [pollster, ...details] = [...row.cells[0].children].map((part) => part.textContent.trim());
    return [pollster, `${formatDate(start)} to ${formatDate(end)}`, `${row.cells[2].firstChild.data} (${formatMargin(share)} of two-party vote)`, ...details];
  };
  return { date: new Date((+start + +end) / 2), share, getLines };
});

/**
 * Draws opinion in one race in the element `id`: a solid line up to `as_of`, a dotted one on to `election_day`, and each poll.
 * `path` is {start, q025, q50, q975}, with an entry a day; `dem_share` is the forecast mean and `result` the actual share.
 */
Site.mountOpinion = (id, { path, dem_share: meanShare, result, as_of, election_day, polls = Site.readPollTable() }) => {
  const { formatCount, formatDate, formatMargin, getLeadingParty } = Site.format;
  const { drawText, drawLine, drawMarginAxis, drawDateAxis, drawEndLabels, drawResultMarker, enableTooltips, mountChart } = Site.chart;
  const [asOf, electionDay] = [as_of, election_day].map((date) => new Date(date));
  const days = path.q50.map((share, index) => (
    { date: d3.utcDay.offset(new Date(path.start), index), share, low: path.q025[index], high: path.q975[index] }
  ));
  days.at(-1).share = meanShare; // The page's text gives the mean, which differs only slightly from the median.
  const describeDay = ({ date, share, low, high }) => [
    formatDate(date),
    `${date > asOf ? "Forecast" : "Estimate"}: ${formatMargin(share)}`,
    `95% range: ${formatMargin(high)} to ${formatMargin(low)}`,
  ];

  mountChart(id, (frame) => {
    const { svg, width, narrow } = frame;
    const [top, bottom, right] = [24, narrow ? 290 : 380, width - 62];
    svg.attr("height", bottom + 26);
    const x = d3.scaleUtc([d3.min([days[0], ...polls], (item) => item.date), electionDay], [42, right]);
    const shares = [...days.flatMap((day) => [day.low, day.high]), ...polls.map((poll) => poll.share), result];
    const y = d3.scaleLinear([d3.min(shares) - 0.005, d3.max(shares) + 0.005], [bottom, top]);
    const [getX, getY] = [(item) => x(item.date), (item) => y(item.share)];
    drawMarginAxis(svg, x, y);
    drawDateAxis(svg, x, bottom);

    const symbolArea = Math.min(60, Math.max(12, (8 * width) / polls.length));
    svg.append("path").attr("class", "band").attr("d", d3.area(getX, (day) => y(day.low), (day) => y(day.high))(days));
    svg.append("g").style("--opacity", polls.length > 200 ? 0.35 : 0.55).selectAll("path").data(polls).join("path")
      .attr("class", (poll) => `poll ${poll.share === 0.5 ? "" : getLeadingParty(poll.share)}`)
      .attr("d", d3.symbol((poll) => (poll.share < 0.5 ? d3.symbolSquare : d3.symbolCircle), symbolArea))
      .attr("transform", (poll) => `translate(${getX(poll)},${getY(poll)})`);
    const buildLine = d3.line(getX, getY);
    svg.append("path").attr("class", "series").attr("d", buildLine(days.filter((day) => day.date <= asOf)));
    if (asOf < electionDay) {
      svg.append("path").attr("class", "series onward").attr("d", buildLine(days.filter((day) => day.date >= asOf)));
      drawLine(svg, x(asOf), top - 4, x(asOf), bottom, "rule");
      const remainingWidth = right - x(asOf);
      drawText(svg, formatDate(asOf), x(asOf) - (remainingWidth < 45 ? 45 : 0), top - 10, { anchor: remainingWidth < 130 ? "end" : "middle", classes: "axis" });
    }
    drawLine(svg, right, top - 4, right, bottom, "rule dashed");
    drawText(svg, "Election day", right, top - 10, { anchor: "middle", classes: "axis" });

    const labels = [{ y: y(meanShare), lines: ["Forecast", formatMargin(meanShare)] }];
    svg.append("circle").attr("class", "solid").attr("cx", right).attr("cy", y(meanShare)).attr("r", 4);
    if (result) {
      drawResultMarker(svg, right, y(result));
      labels.push({ y: y(result), lines: ["Result", formatMargin(result)] });
    }
    drawEndLabels(svg, right + 10, bottom, labels);

    // Only one day a week has a tooltip, so that the pointer can reach the polls beside the line.
    const weeklyDays = days.filter((day) => d3.utcDay.count(day.date, electionDay) % 7 === 0 || +day.date === +asOf);
    enableTooltips(frame, {
      label: `Opinion over time, with ${formatCount(polls.length, "poll result")}. The forecast is ${formatMargin(meanShare)}.`,
      items: d3.sort([...polls, ...weeklyDays], (item) => +item.date),
      getPosition: (item) => [getX(item), getY(item)],
      getLines: (item) => item.getLines?.() ?? describeDay(item),
    });
  });
};

if (Site.data.path) Site.mountOpinion("opinion-chart", Site.data);
