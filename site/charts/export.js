// Turns a mounted chart into an SVG file, a PNG file or an embed code. chart.js loads this on first use.
(() => {
  const PADDING = 24;
  const PNG_WIDTH = 1600;
  const FONT_FAMILY = "'Site Sans', 'Source Sans 3', 'Source Sans Pro', Calibri, sans-serif";
  const INLINED_PROPERTIES = [
    "fill", "fill-opacity", "stroke", "stroke-width", "stroke-dasharray", "stroke-linejoin", "stroke-linecap", "stroke-opacity",
    "opacity", "paint-order", "font-size", "font-weight", "text-anchor", "dominant-baseline",
  ];
  const { buildCaption, drawText, listFigureParts } = Site.chart;
  const fontUrl = new URL("../vendor/sans.woff2", document.currentScript.src);

  const readAsDataUrl = (blob) => new Promise((resolve) => {
    Object.assign(new FileReader(), { onload: ({ target }) => resolve(target.result) }).readAsDataURL(blob);
  });

  /** A page that was opened from disk may not fetch, so its exports use the viewer's fonts. */
  async function buildFontRule() {
    if (fontUrl.protocol === "file:") return "";
    const source = await readAsDataUrl(await (await fetch(fontUrl)).blob());
    return `@font-face { font-family: "Site Sans"; src: url(${source}); font-weight: 200 900; }`;
  }

  /** Returns a copy of `svg` with its computed styles as attributes, and without interactive parts. */
  function cloneWithStyles(svg) {
    const clone = svg.cloneNode(true);
    const copies = clone.querySelectorAll("*");
    svg.querySelectorAll("*").forEach((element, index) => {
      const style = getComputedStyle(element);
      for (const name of ["class", "style", "href", "tabindex"]) copies[index].removeAttribute(name);
      for (const name of INLINED_PROPERTIES) copies[index].setAttribute(name, style.getPropertyValue(name).replace(/url\(".*(#.*)"\)/, "url($1)"));
      if (element.matches(".cursor")) copies[index].remove();
    });
    clone.removeAttribute("tabindex");
    return clone;
  }

  /** Redraws an HTML legend in `group`, as the backgrounds and lines of text that the browser laid out. */
  function transcribeHtml(group, root) {
    for (const element of [root, ...root.querySelectorAll("*")]) {
      const [style, { x, y, width, height }] = [getComputedStyle(element), element.getBoundingClientRect()];
      if (!width) continue;
      const drawLabel = (text, left, { bottom, height }) => drawText(group, text, left, bottom - 0.27 * height)
        .attr("fill", style.color).attr("font-size", style.fontSize).attr("font-weight", style.fontWeight);
      if (style.backgroundColor !== "rgba(0, 0, 0, 0)") {
        group.append("rect").attr("x", x).attr("y", y).attr("width", width).attr("height", height).attr("fill", style.backgroundColor);
      }
      if (element.matches("ol > li")) {
        const lineBox = (element.firstElementChild ?? element).getClientRects()[0];
        drawLabel(`${[...element.parentNode.children].indexOf(element) + 1}.`, x - 16, lineBox);
      }
      for (const node of [...element.childNodes].filter((child) => child instanceof Text)) {
        const words = [...node.data.matchAll(/\S+/g)].map(({ 0: text, index }) => {
          const range = new Range();
          range.setStart(node, index);
          range.setEnd(node, index + text.length);
          return { text, box: range.getBoundingClientRect() };
        });
        for (const line of d3.group(words, ({ box }) => box.y).values()) drawLabel(line.map(({ text }) => text).join(" "), line[0].box.x, line[0].box);
      }
    }
  }

  /** Draws `text` wrapped to `width`, starting below `top`. Returns the y coordinate under its last line. */
  function drawParagraph(svg, text, top, width, { size, weight = 400, colour }) {
    const context = document.createElement("canvas").getContext("2d");
    context.font = `${weight} ${size}px ${FONT_FAMILY}`;
    const lines = [];
    for (const word of text.split(" ").filter(Boolean)) {
      if (lines.length && context.measureText(`${lines.at(-1)} ${word}`).width <= width) lines.push(`${lines.pop()} ${word}`);
      else lines.push(word);
    }
    lines.forEach((line, index) => {
      drawText(svg, line, PADDING, top + size * (1 + 1.3 * index)).attr("font-size", size).attr("font-weight", weight).attr("fill", colour);
    });
    return top + 1.3 * size * lines.length;
  }

  async function buildSvg(box) {
    const { title, dateline, labels, credit } = buildCaption(box);
    const getColour = (role) => getComputedStyle(box).getPropertyValue(`--${role}`).trim();
    const [ink, muted] = ["ink", "muted"].map(getColour);
    const svg = d3.create("svg").attr("font-family", FONT_FAMILY);
    svg.append("title").text(title);
    svg.append("style").text(await buildFontRule());
    svg.append("rect").attr("width", "100%").attr("height", "100%").attr("fill", getColour("paper"));

    const parts = listFigureParts(box).filter((part) => part.offsetHeight && !part.querySelector("button, select"));
    const { x: left, width } = box.getBoundingClientRect();
    const [top, bottom] = [parts[0].getBoundingClientRect().top, parts.at(-1).getBoundingClientRect().bottom];
    let y = drawParagraph(svg, title, PADDING - 6, width, { size: 22, weight: 700, colour: ink });
    y = drawParagraph(svg, dateline, y, width, { size: 14, colour: muted });
    y = drawParagraph(svg, labels.join(" · "), y, width, { size: 14, weight: 650, colour: ink }) + 14;

    const figure = svg.append("g").attr("transform", `translate(${PADDING - left},${y - top})`);
    for (const part of parts.flatMap((part) => (part === box ? [...box.children] : [part]))) {
      const bounds = part.getBoundingClientRect();
      if (part instanceof SVGElement) {
        figure.append(() => cloneWithStyles(part)).attr("overflow", getComputedStyle(part).overflow)
          .attr("x", bounds.x).attr("y", bounds.y).attr("width", bounds.width).attr("height", bounds.height);
      } else if (!part.matches(".tip")) transcribeHtml(figure, part);
    }
    const source = [credit, document.querySelector("link[rel=canonical]")?.href].filter(Boolean).join(" · ");
    y = drawParagraph(svg, source && `Source: ${source}`, y + bottom - top + 14, width, { size: 13, colour: muted });
    const size = { width: Math.ceil(width + 2 * PADDING), height: Math.ceil(y + PADDING - 6) };
    svg.attr("width", size.width).attr("height", size.height).attr("viewBox", [0, 0, size.width, size.height]);
    const markup = new XMLSerializer().serializeToString(svg.node()).replace(/[\0-\x08\v\f\x0e-\x1f]/g, " "); // Invalid in XML.
    return { blob: new Blob([markup], { type: "image/svg+xml" }), ...size };
  }

  async function convertToPng({ blob, width, height }) {
    const image = Object.assign(new Image(), { src: await readAsDataUrl(blob) });
    await image.decode();
    const canvas = new OffscreenCanvas(PNG_WIDTH, Math.round((height * PNG_WIDTH) / width));
    canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
    return canvas.convertToBlob();
  }

  function downloadFile(blob, box, extension) {
    const date = document.querySelector(".dateline time")?.dateTime;
    const stem = [box.dataset.title, date].filter(Boolean).join(" ").toLowerCase().replace(/[^a-z0-9]+/g, "-").replace(/^-|-$/g, "");
    Object.assign(document.createElement("a"), { href: URL.createObjectURL(blob), download: `${stem}.${extension}` }).click();
  }

  /** The code keeps the URL fragment, so the embedded chart opens on the reader's present view. */
  function buildEmbedCode(box) {
    const CAPTION_HEIGHT = 190;
    const url = new URL(document.querySelector("link[rel=canonical]")?.href ?? location.href);
    Object.assign(url, { search: `embed=${box.id}`, hash: location.hash.includes("=") ? location.hash : "" });
    const height = Math.ceil(d3.sum(listFigureParts(box), (part) => part.offsetHeight) + CAPTION_HEIGHT);
    const frame = Object.assign(document.createElement("iframe"), { src: url, title: box.dataset.title, width: "100%", height, loading: "lazy" });
    frame.setAttribute("style", `border: 0; max-width: ${box.clientWidth + 32}px`);
    return frame.outerHTML;
  }

  /** `format` is "svg", "png" or "embed". The embed code is shown in `output`, or hidden if it is already there. */
  Site.exportChart = async (format, box, output) => {
    const isCodeShown = Boolean(output.querySelector("code"));
    output.replaceChildren();
    if (format !== "embed") {
      const svg = await buildSvg(box);
      downloadFile(format === "png" ? await convertToPng(svg) : svg.blob, box, format);
    } else if (!isCodeShown) {
      d3.select(output).append("p").attr("class", "note").text("Paste this into your page. The chart updates whenever the forecast does.");
      d3.select(output).append("code").attr("class", "block").text(buildEmbedCode(box));
    }
  };
})();
