// Mounts the charts and the what-if tool of an office's overview, from `build_office_chart_data`.
(() => {
  const { office, units, outcome, who, days, marks, result, tiebreak, seat_histogram: chances, baseline_lead: baselineLead } = Site.data;
  const { createChanceView, createCountView } = Site.historyViews;
  const isSenate = office === "senate";
  const drawsName = `${office}_draws`;
  const total = chances.length - 1;

  /** `swing` is the sum over the races that the dem side wins. A presidential year's draws have a `VP` column. */
  function getWinner(swing, isDemWin) {
    const lead = baselineLead + swing;
    if (lead) return lead > 0 ? "dem" : "rep";
    if ("VP" in Site[drawsName].units) return isDemWin("VP") ? "dem" : "rep";
    return tiebreak;
  }

  Site.mountMap("map-chart", { units, switchId: "map-view" });
  Site.mountSeatHistogram("seat-histogram", { chances, result: result?.dem, noun: isSenate ? "seat" : "race" });
  Site.mountWhatIf({ units: units.map((unit) => ({ ...unit, ev: unit.swing })), baseline: outcome, who, getWinner, drawsName });
  const views = {
    chance: createChanceView({ title: `Chance of ${isSenate ? "control" : "winning more races"}, in 100` }),
    seats: createCountView({
      title: `${isSenate ? "Seats" : "Races won"}, with the 80% range`,
      column: "dem_seats", repColumn: "rep_seats", total, majority: total / 2, result: result?.dem,
    }),
  };
  Site.mountHistory("history-chart", { columns: days, views, marks, switchId: "history-view", rangeId: "history-range" });
})();
