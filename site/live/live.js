// Draws each office's map, and reloads the page when data/live.json has a later update.
(() => {
  const POLL_INTERVAL_MILLISECONDS = 30_000;
  for (const [office, units] of Object.entries(Site.data.maps)) Site.mountMap(`${office}-map`, { units, switchId: `${office}-view` });

  const { updated } = document.getElementById("live-status").dataset;
  if (!updated || location.protocol === "file:") return;

  async function reloadIfUpdated() {
    const response = await fetch(Site.getUrl("data/live.json"), { cache: "no-store" });
    if (response.ok && Date.parse((await response.json()).updated_at) > Date.parse(updated)) location.reload();
  }

  // A failed request is retried at the next interval.
  setInterval(() => reloadIfUpdated().catch(() => {}), POLL_INTERVAL_MILLISECONDS);
})();
