const [WIDTH, HEIGHT, LEFT, BOTTOM] = [760, 360, 70, 45];
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 2 });

function axis(values, linear, from, to) {
  const warp = linear ? (value) => value : Math.log10;
  const margin = linear ? 1 : 0.3;
  const low = warp(values.reduce((a, b) => Math.min(a, b))) - margin;
  const high = warp(values.reduce((a, b) => Math.max(a, b))) + margin;
  const ticks = [];
  for (let at = Math.floor(low); at <= high; at += Math.ceil((high - low) / 12)) {
    ticks.push(...(linear ? [at] : (high - low > 3 ? [1] : [1, 2, 5]).map((m) => m * 10 ** at)));
  }
  return {
    place: (value) => from + ((warp(value) - low) / (high - low)) * (to - from),
    ticks: ticks.filter((tick) => warp(tick) >= low && warp(tick) <= high),
    format: (tick) => (linear ? String(tick) : compact.format(tick).replace("B", "G")),
  };
}

// A staircase through the points that none beats on both axes.
function frontOf(points) {
  let [path, best] = ["", Infinity];
  for (const { x, y } of [...points].sort((a, b) => a.x - b.x || a.y - b.y)) {
    if (y < best) [path, best] = [path ? `${path}H${x}V${y}` : `M${x} ${y}`, y];
  }
  return `${path}H${WIDTH - 15}`;
}

function scatter(rows, xKey, yKey, choose) {
  const known = rows.filter((row) => row.values[xKey] > 0 && row.rates.includes(yKey));
  if (!known.length) return [html("figcaption", {}, "No row here has both figures.")];
  const xOf = (row) => row.values[xKey] * columns.get(xKey).scale;
  const across = axis(known.map(xOf), xKey === "year", LEFT, WIDTH - 15);
  const up = axis(known.map((row) => row.values[yKey]), false, HEIGHT - BOTTOM, 10);
  const families = new Map();
  for (const row of known) {
    const family = row.values.family ?? "other";
    if (!families.has(family)) families.set(family, []);
    families.get(family).push({ row, x: across.place(xOf(row)), y: up.place(row.values[yKey]) });
  }
  const line = (d) => svg("path", { d, stroke: "#e4e4e4" });
  const text = (x, y, words, anchor = "middle", transform = "") =>
    svg("text", { x, y, "text-anchor": anchor, transform }, words);
  const mark = ({ row, x, y }, colour) =>
    svg(
      "circle",
      {
        class: "point", cx: x, cy: y, r: known.length > 500 ? 2 : 4.5, stroke: colour,
        "stroke-width": 1.5, fill: row.values.origin === "literature" ? "#fff" : colour,
        onclick: () => choose(row),
      },
      svg("title", {}, [row.values.name, row.values.config, row.values.device].filter(Boolean).join(", ")),
    );
  const picture = svg(
    "svg",
    { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": "Throughput against cost" },
    across.ticks.flatMap((tick) => [
      line(`M${across.place(tick)} 10V${HEIGHT - BOTTOM}`),
      text(across.place(tick), HEIGHT - BOTTOM + 16, across.format(tick)),
    ]),
    up.ticks.flatMap((tick) => [
      line(`M${LEFT} ${up.place(tick)}H${WIDTH - 15}`),
      text(LEFT - 6, up.place(tick) + 4, up.format(tick), "end"),
    ]),
    text((LEFT + WIDTH) / 2, HEIGHT - 8, data.costs[xKey]),
    text(-(HEIGHT - BOTTOM) / 2, 14, data.rates[yKey], "middle", "rotate(-90)"),
    [...families].flatMap(([family, points]) => [
      svg("path", {
        class: "front", d: frontOf(points), fill: "none", stroke: data.colours[family],
        "stroke-dasharray": "5 3",
      }),
      ...points.map((point) => mark(point, data.colours[family])),
    ]),
  );
  const keys = [...families.keys()].map((family) =>
    html("span", { class: "key" }, html("span", { style: `color: ${data.colours[family]}` }, "\u25cf "), family),
  );
  const note = ` Hollow points are from the literature. Dashes are each family's Pareto front.
    ${known.length} of ${rows.length} rows have both figures.`;
  return [picture, html("figcaption", {}, keys, note)];
}

function familyMap(rows, choose) {
  const present = (key) => [...new Set(rows.map((row) => row.values[key]).filter(Boolean))];
  const platforms = present("platform");
  const families = Object.keys(data.colours).filter((name) => present("family").includes(name));
  const counts = families.map((family) =>
    platforms.map((platform) => {
      const here = rows.filter(({ values }) => values.family === family && values.platform === platform);
      return new Set(here.map((row) => row.values.name)).size;
    }),
  );
  const most = Math.max(1, ...counts.flat());
  const cell = (count, family, platform) =>
    count
      ? html("td", {
          class: "filled", style: `background: rgba(0, 114, 178, ${0.08 + (0.5 * count) / most})`,
          onclick: () => choose({ family, platform }),
        }, String(count))
      : html("td");
  const body = families.map((family, y) =>
    html("tr", {}, html("th", {}, family), platforms.map((name, x) => cell(counts[y][x], family, name))),
  );
  const head = html("tr", {}, html("th"), platforms.map((name) => html("th", {}, name)));
  return [html("table", {}, head, body), html("figcaption", {}, "Designs by family and platform.")];
}

