// The chance of each result in the electoral college. The Democrat's wins are on the left.
Site.chart.mountChart("histogram", (frame) => {
  const { svg, width, narrow } = frame;
  const { ev_histogram: chances, national, who, result } = Site.data;
  const { drawText, drawLine } = Site.chart;
  const { formatChance } = Site.format;
  const [top, bottom] = [66, narrow ? 220 : 280];
  svg.attr("height", bottom + 44);

  // Bars group results outward from the tie, so that none holds wins for both sides.
  const cumulative = d3.cumsum(chances);
  const tailCounts = [0.002, 0.998].map((p) => cumulative.findIndex((sum) => sum >= p));
  const halfRange = Math.min(269, 8 + d3.max([...tailCounts, result?.dem_ev, 339], (ev) => Math.abs(ev - 269)));
  const binSize = Math.max(5, Math.ceil((6 * 2 * halfRange) / width));
  const x = d3.scaleLinear([269 + halfRange + 0.5, 269 - halfRange - 0.5], [0, width]);
  const binOffsets = d3.range(1, halfRange + 1, binSize).map((from) => [from, Math.min(from + binSize - 1, 269)]);
  const buildBar = (party, low, high) => ({ party, low, high, p: d3.sum(chances.slice(low, high + 1)) });
  const bars = [
    ...binOffsets.map(([from, to]) => buildBar("dem", 269 + from, 269 + to)).reverse(),
    buildBar("tie", 269, 269),
    ...binOffsets.map(([from, to]) => buildBar("rep", 269 - to, 269 - from)),
  ];
  const y = d3.scaleLinear([0, d3.max(bars, (bar) => bar.p)], [bottom, top]);

  svg.selectAll("rect").data(bars.filter((bar) => bar.p)).join("rect")
    .attr("class", (bar) => `solid ${bar.party}`)
    .attr("x", (bar) => Math.max(0, x(bar.high + 0.5)) + 0.4)
    .attr("width", (bar) => Math.max(0.5, Math.min(width, x(bar.low - 0.5)) - Math.max(0, x(bar.high + 0.5)) - 0.8))
    .attr("y", (bar) => y(bar.p))
    .attr("height", (bar) => bottom - y(bar.p));

  const axis = svg.append("g").attr("class", "axis");
  drawLine(axis, 0, bottom, width, bottom, "base");
  for (const votes of d3.range(narrow ? 350 : 300, 269 + halfRange - 10, narrow && halfRange > 200 ? 100 : 50)) {
    for (const labelX of [x(votes), x(538 - votes)]) {
      drawLine(axis, labelX, bottom, labelX, bottom + 5, "base");
      drawText(axis, votes, labelX, bottom + 19, { anchor: "middle" });
    }
  }
  drawText(axis, "The winner’s electoral votes", width / 2, bottom + 39, { anchor: "middle" });
  drawLine(svg, width / 2, 4, width / 2, bottom + 5, "threshold");
  drawText(svg, "270", width / 2, bottom + 19, { anchor: "middle", classes: "direct" });
  for (const [party, labelX, anchor] of [["dem", width / 2 - 10, "end"], ["rep", width / 2 + 10, "start"]]) {
    drawText(svg, `${Site.chart.getShortLabel(party)} wins`, labelX, 16, { anchor, classes: `direct ${party}` });
    drawText(svg, formatChance(national[`p_${party}`]), labelX, 33, { anchor, classes: party });
  }
  if (result) {
    const labelX = x(result.dem_ev);
    const direction = result.dem_ev > 269 === Math.abs(labelX - width / 2) < width / 2 - 60 ? -1 : 1;
    drawLine(svg, labelX, top - 10, labelX, bottom, "threshold dashed");
    Site.chart.drawResultMarker(svg, labelX, top - 12);
    drawText(svg, "Result", labelX + 10 * direction, top - 8, { anchor: direction < 0 ? "end" : "start", classes: "halo" });
  }

  Site.chart.enableTooltips(frame, {
    label: `Electoral votes. ${who.dem.label} reaches 270 in ${formatChance(national.p_dem)}, and ${who.rep.label} in ${formatChance(national.p_rep)}.`,
    items: bars,
    ignoreY: true,
    startIndex: binOffsets.length,
    getPosition: (bar) => [x((bar.low + bar.high) / 2), y(bar.p)],
    getLines: ({ party, low, high, p }) => {
      const votes = [...new Set(party === "rep" ? [538 - high, 538 - low] : [low, high])].join(" to ");
      const percent = p < 0.0005 ? "Less than 0.1" : (100 * p).toFixed(1);
      return [party === "tie" ? "A 269–269 tie" : `${who[party].label} gets ${votes}`, `${percent} in 100`];
    },
  });
});
