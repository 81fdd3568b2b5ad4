// Draws a polling average: a line per answer, its 80% band, and a dot per poll. Shares arrive in tenths of a point.
(() => {
  const MILLISECONDS_PER_DAY = 864e5;
  const MAX_LABEL_LENGTH = 14;
  const { formatDate } = Site.format;
  const { drawDateAxis, drawEndLabels, drawGridLines, enableTooltips, mountChart } = Site.chart;
  const { answers, polls } = Site.data;
  const parseDay = (day) => new Date(day * MILLISECONDS_PER_DAY);
  const formatPercent = (tenths) => `${(tenths / 10).toFixed(1)}%`;
  const dates = Site.data.days.map(parseDay);
  const pollDates = polls.start.map((start, index) => parseDay((start + polls.end[index]) / 2));
  const select = document.getElementById("candidate");
  let [periodDays, selectedName] = [0, ""];

  const describeDay = ({ answer, index }) => [
    formatDate(dates[index]),
    `${answer.name}: ${formatPercent(answer.mean[index])}`,
    `80% range: ${formatPercent(answer.q10[index])} to ${formatPercent(answer.q90[index])}`,
  ];
  const describePoll = ({ answer, index }) => [
    polls.pollster[index],
    `${formatDate(parseDay(polls.start[index]))} to ${formatDate(parseDay(polls.end[index]))}`,
    `${answer.name}: ${answer.polls[index] / 10}%`,
  ];

  /** Returns {answer, index, date, time, value} for each non-null entry of `answer[key]` dated from `start` on. */
  const listPoints = (answer, key, pointDates, start) => answer[key]
    .map((value, index) => ({ answer, index, date: pointDates[index], time: +pointDates[index], value }))
    .filter(({ time, value }) => value !== null && time >= +start);

  function drawTrend(frame) {
    const { svg, width, narrow } = frame;
    const selected = answers.find((answer) => answer.name === selectedName);
    const emphasized = selected ? [selected] : answers.filter((answer) => answer.colour);
    const hasBands = Boolean(selected) || !select;
    const firstDate = d3.min([dates[0], d3.utcDay.offset(dates.at(-1), -7), ...pollDates]);
    const start = periodDays ? d3.max([firstDate, d3.utcDay.offset(dates.at(-1), -periodDays)]) : firstDate;
    const dots = emphasized.flatMap((answer) => listPoints(answer, "polls", pollDates, start));
    const bounds = answers.flatMap((answer) => ["q10", "q90"].flatMap((key) => listPoints(answer, key, dates, start)));
    const [low, high] = d3.extent([...dots, ...bounds], (point) => point.value / 10);
    const shorten = (label) => (label.length > MAX_LABEL_LENGTH ? `${label.slice(0, MAX_LABEL_LENGTH - 1)}…` : label);
    const labelWidth = 14 + 6.3 * Math.max(7, ...emphasized.map((answer) => shorten(answer.label).length));

    const [top, bottom, right] = [16, narrow ? 290 : 380, width - labelWidth];
    svg.attr("height", bottom + 26);
    const x = d3.scaleUtc([start, dates.at(-1)], [36, right]);
    const y = d3.scaleLinear([select ? 0 : Math.max(0, low - 1), high + 1], [bottom, top]);
    const getPosition = ({ date, value }) => [x(date), y(value / 10)];
    drawGridLines(svg, x, y, y.ticks(6).filter(Number.isInteger), (percent) => `${percent}%`, select ? 0 : 50);
    drawDateAxis(svg, x, bottom);

    const getClass = (answer) => (emphasized.includes(answer) ? answer.colour : "other-candidate");
    const radius = Math.max(1.5, Math.min(3.5, Math.sqrt((3 * width) / dots.length)));
    svg.append("g").style("--opacity", dots.length > 300 ? 0.22 : 0.4).selectAll("circle").data(dots).join("circle")
      .attr("class", ({ answer }) => `poll ${getClass(answer)}`).attr("r", radius)
      .attr("cx", (dot) => getPosition(dot)[0]).attr("cy", (dot) => getPosition(dot)[1]);

    const indices = d3.range(dates.length).filter((index) => dates[index] >= start);
    const getX = (index) => x(dates[index]);
    const labels = [];
    for (const answer of d3.sort(answers.toReversed(), (candidate) => emphasized.includes(candidate))) {
      const group = svg.append("g").attr("class", getClass(answer));
      const getY = (key) => (index) => y(answer[key][index] / 10);
      const isDefined = (index) => answer.mean[index] !== null;
      if (hasBands && emphasized.includes(answer)) {
        group.append("path").attr("class", "band").attr("d", d3.area(getX, getY("q10"), getY("q90")).defined(isDefined)(indices));
      }
      group.append("path").attr("class", "series").attr("d", d3.line(getX, getY("mean")).defined(isDefined)(indices));
      const lastIndex = indices.findLast(isDefined);
      if (!emphasized.includes(answer) || lastIndex === undefined) continue;
      group.append("circle").attr("class", "solid").attr("cx", getX(lastIndex)).attr("cy", getY("mean")(lastIndex)).attr("r", 3.5);
      const figure = lastIndex === indices.at(-1) ? formatPercent(answer.mean[lastIndex]) : "Out";
      labels.push({ y: getY("mean")(lastIndex), lines: [shorten(answer.label), figure], classes: answer.colour });
    }
    drawEndLabels(svg, right + 10, bottom, labels);

    // One day a week has a tooltip, so that the pointer can reach the polls beside the line.
    const weeklyPoints = (selected ? [selected] : answers).flatMap((answer) => listPoints(answer, "mean", dates, start))
      .filter(({ date }) => !dots.length || d3.utcDay.count(date, dates.at(-1)) % 7 === 0);
    const pollPoints = new Set(dots);
    enableTooltips(frame, {
      label: `The polling average over time. ${labels.toSorted((a, b) => a.y - b.y).map(({ lines }) => lines.join(": ")).join(", ")}.`,
      items: [...dots, ...weeklyPoints].sort((a, b) => a.time - b.time || a.value - b.value),
      getPosition,
      getLines: (point) => (pollPoints.has(point) ? describePoll : describeDay)(point),
    });
  }

  let redraw;
  Site.bindSwitch("period", (value) => ((periodDays = Number(value)), redraw?.()));
  if (select) {
    Site.state.bindInput(select, "candidate");
    Site.state.subscribe(["candidate"], (name) => ((selectedName = name), redraw?.()));
  }
  redraw = mountChart("trend-chart", drawTrend);
})();
