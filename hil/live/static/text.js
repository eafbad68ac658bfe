// Numbers in words, and how they get on the page: always as text, never as HTML.
const $ = (selector) => document.querySelector(selector);
const $$ = (selector) => [...document.querySelectorAll(selector)];
const facts = JSON.parse($("#facts").textContent);

function element(tag, children, className = "") {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...[children].flat());
  return made;
}

// Text that is written again loses its selection.
function write(target, text, warn = false) {
  if (target.textContent !== text) target.textContent = text;
  target.classList.toggle("warn", warn);
}

// A list is made again only when it changes, so that a click on it is not lost.
function writeList(target, items, make) {
  const key = JSON.stringify(items);
  if (target.dataset.shown === key) return;
  target.dataset.shown = key;
  target.replaceChildren(...items.map(make));
}

const format = (() => {
  const grouped = (value, options) =>
    value.toLocaleString("en", { signDisplay: "negative", ...options }).replaceAll(",", "\u202f").replace("-", "−");
  const fixed = (value, decimals) => grouped(value, { minimumFractionDigits: decimals, maximumFractionDigits: decimals });
  const sided = (value, decimals, unit) => {
    const size = fixed(Math.abs(value), decimals);
    return size + unit + (/[1-9]/.test(size) ? (value < 0 ? " port" : " stbd") : "");
  };
  const plain = (value) => grouped(value, { maximumSignificantDigits: 6 });
  return {
    plain,
    count: (value) => fixed(value, 0),
    seconds: (value) => `${fixed(value, 1)}\u00a0s`,
    metres: (value) => `${fixed(value, 1)} m`,
    distance: (value) => `${fixed(value, 0)} m`,
    knots: (value) => `${fixed(value, 1)} kn`,
    bearing: (value, decimals = 1) => {
      const degrees = Number((((value % 360) + 360) % 360).toFixed(decimals)) % 360;
      return `${degrees.toFixed(decimals).padStart(decimals ? 4 + decimals : 3, "0")}°`;
    },
    angle: (value) => sided(value, 1, "°"),
    motor: (value) => sided(100 * value, 0, " %"),
    turnRate: (value) => sided(value, 0, "°/min"),
    offTrack: (value) => sided(value, 1, " m"),
    gauge: (value, unit) => {
      const prefix = unit.includes("N") ? (Math.abs(value) >= 1e6) + (Math.abs(value) >= 1e3) : 0;
      return fixed(value / 1000 ** prefix, 1) + unit.replace("N", ["N", "kN", "MN"][prefix]);
    },
    duration: (us) => (us == null ? "–" : us < 1000 ? `${fixed(us, 0)} µs` : `${fixed(us / 1000, 1)} ms`),
  };
})();
