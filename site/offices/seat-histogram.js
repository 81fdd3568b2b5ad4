/**
 * Draws the probability of each Democratic seat count in the element `id`, with the largest count on the left.
 * `chances[n]` is the probability of n seats, and `result` the actual count. `noun` is "seat" or "race".
 */
Site.mountSeatHistogram = (id, { chances, result, noun }) => {
  const { drawLine, drawResultMarker, drawText, enableTooltips, mountChart } = Site.chart;
  const { formatCount } = Site.format;
  const half = (chances.length - 1) / 2;
  const cumulative = d3.cumsum(chances);
  const tails = [0.002, 0.998].map((level) => cumulative.findIndex((sum) => sum >= level));
  const [lowest, highest] = d3.extent([...tails, result, Math.floor(half) - 2, Math.ceil(half) + 2]);
  const counts = d3.range(Math.min(highest, chances.length - 1), Math.max(lowest, 0) - 1, -1);
  const formatPercent = (chance) => (chance < 0.0005 ? "Less than 0.1" : (100 * chance).toFixed(1));

  mountChart(id, (frame) => {
    const { svg, width, narrow } = frame;
    const [top, bottom] = [result == null ? 40 : 62, narrow ? 200 : 250];
    svg.attr("height", bottom + 44);
    const x = d3.scaleLinear([counts[0] + 0.5, counts.at(-1) - 0.5], [0, width]);
    const y = d3.scaleLinear([0, d3.max(chances)], [bottom, top]);
    const step = width / counts.length;

    svg.selectAll("rect").data(counts).join("rect")
      .attr("class", (count) => `solid ${count > half ? "dem" : count < half ? "rep" : "axis"}`)
      .attr("x", (count) => x(count + 0.5) + 1).attr("width", step - 2)
      .attr("y", (count) => y(chances[count])).attr("height", (count) => bottom - y(chances[count]));
    if (step > 24) {
      for (const count of counts.filter((count) => chances[count] >= 0.005)) {
        drawText(svg, Math.round(100 * chances[count]), x(count), y(chances[count]) - 5, { anchor: "middle", classes: "axis halo" });
      }
    }

    const axis = svg.append("g").attr("class", "axis");
    drawLine(axis, 0, bottom, width, bottom, "base");
    for (const count of counts.filter((count) => (count - Math.floor(half)) % Math.ceil(22 / step) === 0)) {
      drawText(axis, count, x(count), bottom + 18, { anchor: "middle" });
    }
    drawText(axis, `${noun === "seat" ? "Seats in the Democratic caucus" : "Races won by Democrats"}`, width / 2, bottom + 39, { anchor: "middle" });
    drawText(svg, "Democrats have over half", 0, 13, { classes: "direct dem" });
    drawText(svg, "Under half", width, 13, { anchor: "end", classes: "direct rep" });
    if (result != null) {
      const isOnRight = x(result) > width / 2;
      drawLine(svg, x(result), 36, x(result), y(chances[result]) - 18, "threshold dashed");
      drawResultMarker(svg, x(result), 32);
      drawText(svg, "Result", x(result) + (isOnRight ? -10 : 10), 36, { anchor: isOnRight ? "end" : "start", classes: "halo" });
    }

    const modeIndex = d3.maxIndex(counts, (count) => chances[count]);
    enableTooltips(frame, {
      label: `The chance of each number of Democratic ${noun}s. The likeliest is ${counts[modeIndex]}.`,
      items: counts,
      ignoreY: true,
      startIndex: modeIndex,
      getPosition: (count) => [x(count), y(chances[count])],
      getLines: (count) => [`Democrats: ${formatCount(count, noun)}`, `${formatPercent(chances[count])} in 100`],
    });
  });
};
