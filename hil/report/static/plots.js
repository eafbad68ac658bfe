// Draws the figures of hil/report/plots.py, in one look.
const plots = (() => {
  const PRINT_WIDTH = 680;
  const LEGEND_ROW = 30;
  const axis = {
    gridcolor: "#e6eaee", linecolor: "#b8c1ca", zerolinecolor: "#b8c1ca", showline: true,
    automargin: true, hoverformat: ".6~g", exponentformat: "SI", minexponent: 5,
    title: { font: { size: 12 }, standoff: 8 },
  };
  const look = {
    font: { family: getComputedStyle(document.body).fontFamily, size: 11, color: "#1c2733" },
    paper_bgcolor: "rgba(0,0,0,0)", plot_bgcolor: "rgba(0,0,0,0)",
    margin: { l: 62, r: 30, t: 26, b: 22 },
    xaxis: axis, yaxis: { ...axis, minexponent: 3 }, showlegend: true,
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom", bgcolor: "rgba(0,0,0,0)", traceorder: "normal" },
    hoverlabel: { namelength: -1 },
    // Upright in the right margin, where it covers no legend and no data.
    modebar: { orientation: "v", bgcolor: "rgba(0,0,0,0)", color: "#8793a0", activecolor: "#0b62a4" },
  };
  const config = {
    displaylogo: false, showTips: false, doubleClick: "reset",
    modeBarButtons: [["zoom2d", "pan2d", "resetScale2d", "toImage"]],
  };
  const onCompass = (degrees) => ((degrees % 360) + 360) % 360;
  const drawn = new Set();
  const stored = new Set(); // those that came with the page, and are drawn once

  // Headings are drawn unwrapped, and labelled from 0 to 360.
  function labelAsCompass(element) {
    for (const tick of element.querySelectorAll(".ytick text")) {
      tick.textContent = String(Number(onCompass(tick.__data__.x).toFixed(6)) % 360);
    }
  }

  function draw(element, figure) {
    if (figure.compass) {
      for (const trace of figure.data.filter((trace) => !trace.fill)) {
        trace.customdata = trace.y.map(onCompass);
        trace.hovertemplate = "%{customdata:.2f}°";
      }
    }
    const layout = { template: { layout: look }, width: element.clientWidth, ...figure.layout };
    if (matchMedia("(pointer: coarse)").matches) layout.dragmode = false; // a finger scrolls
    Plotly.react(element, figure.data, layout, config);
    if (!drawn.has(element) && figure.compass) {
      element.on("plotly_afterplot", () => labelAsCompass(element));
      element.on("plotly_relayouting", () => labelAsCompass(element));
    }
    if (figure.compass) labelAsCompass(element);
    drawn.add(element);
  }

  function zoomTogether(elements) {
    for (const source of elements) {
      source.on("plotly_relayout", () => {
        const range = source.layout.xaxis.range;
        for (const other of elements) {
          if (String(other.layout.xaxis.range) !== String(range)) {
            Plotly.relayout(other, { "xaxis.range": [...range] });
          }
        }
      });
    }
  }

  // A legend that wraps on a narrow page makes the plot taller, and not its lines flatter.
  function makeRoomForLegend(element) {
    element.dataset.height ??= element.layout.height;
    const legend = element.querySelector(".legend .bg")?.getBoundingClientRect().height ?? 0;
    const height = Number(element.dataset.height) + Math.max(Math.round(legend) - LEGEND_ROW, 0);
    element.style.height = `${height}px`;
    if (height !== element.layout.height) Plotly.relayout(element, { height });
  }

  function fit(widthOf) {
    for (const element of drawn) {
      if (!element.isConnected) drawn.delete(element);
      const width = widthOf(element);
      if (width && width !== element.layout.width) Plotly.relayout(element, { width });
      if (stored.has(element)) makeRoomForLegend(element);
    }
  }

  // A page that shares the plotting script loses it, and its links, when its folder is moved.
  if (!window.Plotly) {
    const [first, ...others] = document.querySelectorAll("figure.plots");
    first.replaceWith(document.getElementById("no-plots").content);
    for (const group of others) group.outerHTML = '<p class="note">No plot: see above.</p>';
    document.querySelector('nav a[href^="../"]')?.remove();
  }

  for (const group of document.querySelectorAll("figure.plots")) {
    const figures = JSON.parse(group.querySelector("script").textContent);
    const elements = [...group.querySelectorAll(".plot")];
    elements.forEach((element, index) => draw(element, figures[index]));
    elements.forEach((element) => stored.add(element));
    if (elements.length > 1) zoomTogether(elements);
  }
  const fitWindow = () => fit((element) => element.clientWidth);
  addEventListener("resize", fitWindow);
  addEventListener("afterprint", fitWindow);
  addEventListener("beforeprint", () =>
    fit((element) => (element.closest(".columns") ? PRINT_WIDTH / 2 - 12 : PRINT_WIDTH)));
  fitWindow();
  return { draw };
})();
