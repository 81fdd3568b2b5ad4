// The path to 270: a winding line of 538 votes, from the most Democratic unit to the most Republican.
Site.chart.mountChart("snake", (frame) => {
  const { svg, width, narrow } = frame;
  const { drawText, getShortLabel, describeUnit } = Site.chart;
  const rowCount = 2 * Math.ceil(2300 / width) + 1; // Odd, so that the 270th vote is in the centre.
  const [thickness, pitch, top] = narrow ? [21, 36, 34] : [30, 52, 42];
  const radius = pitch / 2;
  const inset = radius + thickness / 2;
  const straightLength = width - 2 * inset;
  const rowLength = straightLength + Math.PI * radius;
  const length = (rowCount - 1) * rowLength + straightLength;
  const bottom = top + (rowCount - 1) * pitch;
  svg.attr("height", bottom + thickness / 2 + 26);

  function getPoint(votes) {
    const distance = (votes / 538) * length;
    const row = Math.min(Math.floor(distance / rowLength), rowCount - 1);
    const rowOffset = distance - row * rowLength;
    const angle = Math.max(0, rowOffset - straightLength) / radius;
    const x = inset + Math.min(rowOffset, straightLength) + radius * Math.sin(angle);
    return [row % 2 ? width - x : x, top + row * pitch + radius * (1 - Math.cos(angle))];
  }

  const sortedUnits = d3.sort(Site.data.units.filter((unit) => unit.ev), (unit) => -unit.dem_share);
  const cumulativeVotes = d3.cumsum(sortedUnits, (unit) => unit.ev);
  const segments = sortedUnits.map((unit, index) => ({ unit, from: cumulativeVotes[index] - unit.ev, to: cumulativeVotes[index], middle: getPoint(cumulativeVotes[index] - unit.ev / 2) }));
  const gap = (0.75 * 538) / length;
  const groups = svg.selectAll("g").data(segments).join("g").attr("class", ({ unit }) => `unit ${unit.rating}`);
  groups.append("path").attr("class", "stretch").attr("stroke-width", thickness)
    .attr("d", ({ from, to }) => d3.line().digits(2)([...d3.range(from + gap, to - 1.5 * gap, 0.2), to - gap].map(getPoint)));
  groups.filter(({ unit }) => (unit.ev * length) / 538 > 17).append("text").attr("font-size", narrow ? 12 : 13)
    .attr("x", ({ middle }) => middle[0]).attr("y", ({ middle }) => middle[1]).text(({ unit }) => unit.code);

  const [x, y] = getPoint(269);
  Site.chart.drawLine(svg, x, y - thickness / 2 - 3, x, y + thickness / 2 + 3, "threshold").attr("stroke-width", 2.5);
  groups.selectAll("text").filter(({ middle }) => middle[1] === y && Math.abs(middle[0] - x) < 14)
    .attr("x", ({ middle }) => x + (middle[0] < x ? -14 : 14));
  drawText(svg, "270", x + 5, y - thickness / 2 - (narrow ? 2 : 5), { classes: "direct" }).style("font-size", narrow ? "12px" : null);
  drawText(svg, `${getShortLabel("dem")} starts here`, inset, top - thickness / 2 - 8, { classes: "direct dem" });
  drawText(svg, `${getShortLabel("rep")} starts here`, width - inset, bottom + thickness / 2 + 19, { anchor: "end", classes: "direct rep" });

  const tippingIndex = segments.findIndex(({ to }) => to >= 270);
  Site.chart.enableTooltips(frame, {
    label: `The states from most Democratic to most Republican. ${sortedUnits[tippingIndex].name} holds the Democrat’s 270th vote.`,
    items: segments,
    startIndex: tippingIndex,
    getPosition: ({ middle }) => [middle[0], middle[1] - thickness / 2],
    getLines: ({ unit, from, to }) => [...describeUnit(unit), `Takes ${getShortLabel("dem")} to ${to}, or ${getShortLabel("rep")} to ${538 - from}`],
  });
});
