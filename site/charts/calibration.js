// How often the Democrat won, against the chance that the backtest gave.
Site.chart.mountChart("calibration-chart", (frame) => {
  const { svg, width } = frame;
  const { drawText, drawLine } = Site.chart;
  const bins = Site.data.calibration;
  const [left, top] = [52, 34];
  const size = Math.min(width - left - 18, 420);
  const bottom = top + size;
  svg.attr("height", bottom + 58);
  const [x, y] = [d3.scaleLinear([left, left + size]), d3.scaleLinear([bottom, top])];
  const ticks = [0, 0.25, 0.5, 0.75, 1];

  Site.chart.drawGridLines(svg, x.copy().range([left - 12, left + size]), y, ticks, (p) => `${100 * p}%`, 0);
  const axis = svg.append("g").attr("class", "axis");
  for (const tick of ticks) drawText(axis, 100 * tick, x(tick), bottom + 24, { anchor: "middle" });
  drawText(axis, "How often the Democrat won", 0, 12);
  drawText(axis, "Stated chance in 100. Larger dots hold more forecasts.", left + size / 2 - 10, bottom + 45, { anchor: "middle" });
  drawLine(svg, x(0), y(0), x(1), y(1), "rule dashed");

  const radius = d3.scaleSqrt([0, d3.max(bins, (bin) => bin.count)], [2, 11]);
  svg.append("g").style("--opacity", 0.75).selectAll("circle").data(bins).join("circle").attr("class", "poll")
    .attr("cx", (bin) => x(bin.forecast)).attr("cy", (bin) => y(bin.observed)).attr("r", (bin) => radius(bin.count));
  Site.chart.enableTooltips(frame, {
    label: "How often the Democrat won, against the stated chance.",
    items: bins,
    startIndex: 0,
    getPosition: (bin) => [x(bin.forecast), y(bin.observed)],
    getLines: (bin) => [
      `Given ${Site.format.formatChance(bin.forecast)}`,
      `The Democrat won ${Math.round(100 * bin.observed)}% of ${Site.format.formatCount(bin.count, "forecast")}`,
    ],
  });
});
