// Mounts a race's forecast over time, from `build_race_chart_data`. The opinion chart mounts itself.
Site.mountHistory("history-chart", {
  columns: Site.data.days,
  periods: Site.data.periods,
  views: {
    chance: Site.historyViews.createChanceView(),
    dem_share: Site.historyViews.createMarginView({ title: "Forecast margin", result: Site.data.result }),
  },
  switchId: "history-view",
  rangeId: "history-range",
});
