// Runs in the report's page, and lists what a reader would see as broken.
() => {
  const found = [];
  const overlap = (a, b) => Math.min(
    Math.min(a.right, b.right) - Math.max(a.left, b.left),
    Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top),
  );
  if (document.documentElement.scrollWidth > innerWidth) found.push("the page scrolls sideways");
  for (const svg of document.querySelectorAll("svg")) {
    const frame = svg.getBoundingClientRect();
    const texts = [...svg.querySelectorAll("text")].filter((t) => t.getAttribute("opacity") !== "0");
    if (!svg.querySelector(".role-axis-title, .role-legend-title")) found.push("unlabelled chart");
    for (const text of texts) {
      const box = text.getBoundingClientRect();
      const excess = Math.max(frame.left - box.left, box.right - frame.right, box.bottom - frame.bottom);
      if (excess > 2) found.push(`clipped: ${text.textContent}`);
    }
    // The boxes of slanted labels overlap even when their letters do not.
    const level = texts.filter((t) => !/rotate\(3/.test(t.getAttribute("transform")));
    level.forEach((one, index) => level.slice(index + 1).forEach((other) => {
      if (overlap(one.getBoundingClientRect(), other.getBoundingClientRect()) > 2) {
        found.push(`overlap: ${one.textContent}, ${other.textContent}`);
      }
    }));
  }
  return found;
}
