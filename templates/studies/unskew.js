// The unskewing study's charts. Shares are the Republican's percentage of the two-party vote.
(() => {
  const data = JSON.parse(document.getElementById("chart-data").textContent);
  const { mountChart, enableTooltips, drawText, drawLine, drawGridLines, drawResultMarker } = Site.chart;
  const MODEL_SYMBOLS = { baseline: d3.symbolCircle, wdc: d3.symbolSquare, ddc: d3.symbolTriangle };
  const MEASURE_COLUMNS = { Error: "error", "DDC*": "ddc", WDC: "wdc" };
  const formatPercent = (value) => `${value.toFixed(1)}%`;
  const describeEstimate = (row) => `${data.models[row.model]}: ${formatPercent(row.mean)}, sd ${row.sd.toFixed(1)}`;

  /** Calls `redraw` on each click in the button group `id`. Returns a function that returns the pressed button's text. */
  function bindButtonGroup(id, redraw) {
    const buttons = d3.selectAll(`#${id} button`).on("click", ({ target }) => {
      buttons.attr("aria-pressed", (_, i, all) => all[i] === target);
      redraw();
    });
    return () => document.querySelector(`#${id} [aria-pressed="true"]`)?.textContent;
  }

  /** Draws a row for each of `labels`, over vertical grid lines. Returns the x scale and the y scale of row indices. */
  function drawRows({ svg, width }, { labels, domain, left, step, base, format }) {
    const x = d3.scaleLinear(domain, [left, width - 20]).nice();
    const y = (index) => 24 + step * (index + 0.5);
    const bottom = y(labels.length - 0.5);
    const axis = svg.attr("height", bottom + 6).append("g").attr("class", "axis");
    for (const tick of x.ticks((width - left) / 90)) {
      drawLine(axis, x(tick), 20, x(tick), bottom, tick === base ? "base" : null);
      drawText(axis, format(tick), x(tick), 13, { anchor: "middle" });
    }
    const maxLabelLength = Math.floor(left / 6.6);
    labels.forEach((label, i) => drawText(svg, label.length > maxLabelLength ? `${label.slice(0, maxLabelLength - 1)}…` : label, 0, y(i) + 4));
    return { x, y };
  }

  function drawEstimates(frame) {
    const estimates = data.checks.filter((row) => row.check === (getSelectedCheck() ?? data.checks[0].check));
    const baseline = d3.sort(data.estimates.filter((row) => row.model === "baseline"), (row) => row.mean);
    const states = baseline.map((row) => row.state);
    const { x, y } = drawRows(frame, {
      labels: states.map((state) => (frame.narrow ? state : data.names[state])),
      domain: d3.extent([...data.checks, ...baseline].flatMap((row) => [row.q025, row.q975, row.result])),
      left: frame.narrow ? 40 : 140,
      step: 50,
      base: 50,
      format: (tick) => `${tick}%`,
    });
    const getPosition = (row) => [x(row.mean), y(states.indexOf(row.state)) + 11 * (Object.keys(MODEL_SYMBOLS).indexOf(row.model) - 1)];
    for (const row of estimates) {
      const [group, [centreX, centreY]] = [frame.svg.append("g").attr("class", `estimate ${row.model}`), getPosition(row)];
      drawLine(group, x(row.q025), centreY, x(row.q975), centreY, "range");
      drawLine(group, x(row.q25), centreY, x(row.q75), centreY, "range middle");
      group.append("path").attr("class", "solid").attr("d", d3.symbol(MODEL_SYMBOLS[row.model], 60)).attr("transform", `translate(${centreX},${centreY})`);
    }
    baseline.forEach((row, i) => row.result !== null && drawResultMarker(frame.svg, x(row.result), y(i)));
    enableTooltips(frame, {
      label: "Each state's Republican share under the three models.",
      items: d3.sort(estimates, (row) => getPosition(row)[1]),
      startIndex: 0,
      getPosition,
      getLines: (row) => [data.names[row.state], describeEstimate(row), `95%: ${formatPercent(row.q025)} to ${formatPercent(row.q975)}`],
    });
  }

  function drawSweep(frame) {
    const { svg, width } = frame;
    const panels = d3.groups(data.sweep, (row) => row.state);
    const columnCount = Math.max(2, Math.floor(width / 190));
    const [panelWidth, panelHeight] = [width / columnCount, 160];
    const getBandLimits = (row) => [row.mean - row.sd, row.mean + row.sd];
    // Every panel spans as many points, so that slopes can be compared.
    const span = d3.max(panels, ([, rows]) => d3.max(rows.flatMap(getBandLimits)) - d3.min(rows.flatMap(getBandLimits)));
    const lambdas = d3.extent(data.sweep, (row) => row.lambda);
    const positions = new Map();
    svg.attr("height", panelHeight * Math.ceil(panels.length / columnCount));
    panels.forEach(([state, rows], i) => {
      const [left, top] = [panelWidth * (i % columnCount), panelHeight * Math.floor(i / columnCount)];
      const middle = d3.mean(d3.extent(rows.flatMap(getBandLimits)));
      const x = d3.scaleLinear(lambdas, [left + 32, left + panelWidth - 14]);
      const y = d3.scaleLinear([middle - span / 2, middle + span / 2], [top + panelHeight - 32, top + 26]);
      drawText(svg, data.names[state], left, top + 15, { classes: "direct" });
      drawGridLines(svg, x, y, y.ticks(3), (tick) => `${tick}%`, 50);
      const axis = svg.append("g").attr("class", "axis");
      for (const tick of lambdas) drawText(axis, tick, x(tick), top + panelHeight - 16, { anchor: "middle" });
      for (const [model, series] of d3.group(rows, (row) => row.model)) {
        const group = svg.append("g").attr("class", model).datum(series);
        const getX = (row) => x(row.lambda);
        group.append("path").attr("class", "band").attr("d", d3.area(getX, (row) => y(getBandLimits(row)[0]), (row) => y(getBandLimits(row)[1])));
        group.append("path").attr("class", "series").attr("d", d3.line(getX, (row) => y(row.mean)));
        group.append("path").attr("class", "solid").attr("d", d3.symbol(MODEL_SYMBOLS[model], 50)).attr("transform", `translate(${getX(series[0])},${y(series[0].mean)})`);
      }
      for (const row of rows) positions.set(row, [x(row.lambda), y(row.mean)]);
    });
    enableTooltips(frame, {
      label: "Each state's Republican share as lambda grows.",
      items: [...positions.keys()],
      startIndex: 0,
      getPosition: (row) => positions.get(row),
      getLines: (row) => [`${data.names[row.state]}, lambda ${row.lambda}`, describeEstimate(row)],
    });
  }

  function drawDefects(kind, frame) {
    const getValue = (poll) => poll[MEASURE_COLUMNS[getSelectedMeasure()]];
    const format = d3.format(getSelectedMeasure() === "Error" ? "+.2~r" : "+.1~e");
    const groups = d3.sort(d3.groups(data.defects, (poll) => poll[kind]), ([, polls]) => d3.median(polls, getValue));
    const { x, y } = drawRows(frame, {
      labels: groups.map(([level]) => (kind === "state" ? data.names[level] : level)),
      domain: d3.extent([0, ...data.defects.map(getValue)]),
      left: frame.narrow ? 115 : 225,
      step: 24,
      base: 0,
      format: (tick) => (tick ? format(tick) : "0"),
    });
    const dots = groups.flatMap(([, polls], i) => d3.sort(polls, getValue).map((poll) => ({ poll, position: [x(getValue(poll)), y(i)] })));
    frame.svg.append("g").attr("class", "baseline").style("--opacity", 0.3).selectAll("circle").data(dots).join("circle")
      .attr("class", "poll").attr("r", 3.5).attr("cx", (dot) => dot.position[0]).attr("cy", (dot) => dot.position[1]);
    groups.forEach(([, polls], i) => {
      const median = x(d3.median(polls, getValue));
      drawLine(frame.svg, median, y(i) - 8, median, y(i) + 8, "median");
    });
    enableTooltips(frame, {
      label: `Each past poll's ${getSelectedMeasure()}, by ${kind}.`,
      items: dots,
      startIndex: 0,
      getPosition: (dot) => dot.position,
      getLines: ({ poll }) => [poll.pollster, data.names[poll.state], `${getSelectedMeasure()}: ${format(getValue(poll))}`],
    });
  }

  const getSelectedCheck = bindButtonGroup("check", () => redrawEstimates());
  const getSelectedMeasure = bindButtonGroup("measure", () => defectRedrawers.forEach((redraw) => redraw()));
  const redrawEstimates = mountChart("estimates-chart", drawEstimates);
  const defectRedrawers = ["state", "pollster"].map((kind) => mountChart(`${kind}-chart`, (frame) => drawDefects(kind, frame)));
  mountChart("sweep-chart", drawSweep);
})();
