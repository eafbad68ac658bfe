// What a reader cannot see: text past the window or its plot, and a legend under the toolbar.
() => {
  const found = [];
  const box = (element) => element.getBoundingClientRect();
  const width = document.documentElement.clientWidth;
  for (const cell of document.querySelectorAll("td, th, p, pre, h1, h2, h3, li")) {
    if (box(cell).right > width || cell.scrollWidth > cell.clientWidth + 1) found.push(cell.innerText);
  }
  for (const plot of document.querySelectorAll(".js-plotly-plot")) {
    const [frame, bar] = [box(plot), box(plot.querySelector(".modebar-group"))];
    for (const text of plot.querySelectorAll(".xtick text, .ytick text, .infolayer text")) {
      const { left, right, top, bottom, width } = box(text);
      const outside = left < frame.left - 1 || right > frame.right + 1 || top < frame.top - 2 || bottom > frame.bottom + 2;
      const covered = text.closest(".legend, .colorbar") && right > bar.left && top < bar.bottom && bottom > bar.top;
      if (width && (outside || covered)) found.push(text.textContent);
    }
  }
  return found;
}
