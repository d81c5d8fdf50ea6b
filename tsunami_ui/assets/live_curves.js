// Range inputs that redraw the fragility chart while they are held. Python streams one frame for
// each position (curve_view.make_frame). A frame covers Plotly's traces until the server has sent
// the figure for the sliders' values, because a Plotly redraw takes several display frames.
const SVG_NAMESPACE = "http://www.w3.org/2000/svg";
const PREFETCH_DELAY_MS = 500; // lets the page finish drawing first
const KEYBOARD_RELEASE_DELAY_MS = 200; // below COMMIT_DELAY_MS of page.js
const controllers = new WeakMap();

const createSvgElement = (name, attributes) => {
  const element = document.createElementNS(SVG_NAMESPACE, name);
  for (const [attribute, value] of Object.entries(attributes)) element.setAttribute(attribute, value);
  return element;
};

class FrameOverlay {
  #element = Object.assign(document.createElement("div"), { className: "curve-frame" });
  #originalNodes = new Map();

  draw(container, plot, frame, panelSize) {
    const origin = plot.getBoundingClientRect();
    const panels = [];
    for (const [subplot, paths] of Object.entries(frame.panels)) {
      const box = plot.querySelector(`.draglayer .${subplot} .nsewdrag`)?.getBoundingClientRect();
      if (!box) return; // Plotly has not drawn the axes yet
      const panel = createSvgElement("svg", {
        viewBox: `0 0 ${panelSize} ${panelSize}`,
        preserveAspectRatio: "none",
        width: box.width,
        height: box.height,
      });
      Object.assign(panel.style, { left: `${box.x - origin.x}px`, top: `${box.y - origin.y}px` });
      panel.append(...paths.map((attributes) => createSvgElement("path", attributes)));
      panels.push(panel);
    }
    this.#element.replaceChildren(...panels);
    if (this.#element.parentElement !== plot) plot.append(this.#element);
    plot.classList.add("has-frame");
    this.#replaceNodes(container.querySelector(".curve-sentence"), [frame.sentence]);
    this.#replaceNodes(container.querySelector(".curve-caveats"), [frame.caveats]);
    this.#replaceLines(plot.querySelector('.annotation[data-index="0"] text'), frame.notes);
    plot.querySelectorAll(".legendtext").forEach((text, index) => {
      this.#replaceLines(text, frame.legend[index] ?? []);
    });
  }

  clear() {
    this.#element.parentElement?.classList.remove("has-frame");
    this.#element.remove();
    for (const [element, nodes] of this.#originalNodes) element.replaceChildren(...nodes);
    this.#originalNodes.clear();
  }

  // Strings become text nodes, so a user's text is never parsed as markup.
  #replaceNodes(element, nodes) {
    if (!element) return;
    if (!this.#originalNodes.has(element)) this.#originalNodes.set(element, [...element.childNodes]);
    element.replaceChildren(...nodes);
  }

  #replaceLines(text, lines) {
    const [x, y] = ["x", "y"].map((name) => text?.getAttribute(name));
    const spans = lines.map((line, index) =>
      Object.assign(createSvgElement("tspan", { x, y, dy: `${1.3 * index}em` }), { textContent: line }),
    );
    this.#replaceNodes(text, spans);
  }
}

class SliderController {
  #root = Object.assign(document.createElement("div"), { className: "curve-sliders" });
  #overlay = new FrameOverlay();
  #observer = new MutationObserver(() => this.#draw());
  #sliders = [];
  #activeSlider; // the one that moved last
  #isDirty = false; // whether a slider has moved since the last release
  #isKeyboardInput = false;
  #releaseId; // of a release that the server has not confirmed
  #request;
  #prefetchTimer;
  #releaseTimer;

  constructor(parentElement) {
    parentElement.append(this.#root);
  }

  update(data, setStateValue) {
    Object.assign(this, { data, setStateValue });
    const getIdentity = (sliders) => JSON.stringify(sliders.map((s) => [s.key, s.label, s.texts]));
    if (getIdentity(data.sliders) !== getIdentity(this.#sliders)) {
      this.#sliders = data.sliders.map((settings) => this.#createSlider(settings));
      this.#root.replaceChildren(...this.#sliders.map((slider) => slider.element));
      [this.#activeSlider, this.#releaseId, this.#isDirty] = [undefined, undefined, false];
    }
    if (data.releaseId === this.#releaseId) this.#releaseId = undefined;
    this.#sliders.forEach((slider, index) => {
      if (slider.url !== data.sliders[index].url) {
        Object.assign(slider, { frames: [], isLoaded: false });
      }
      Object.assign(slider, data.sliders[index]);
      slider.input.ariaBusy = !slider.isLoaded;
      // A script run that started before the user's last move must not undo it.
      if (!this.#isDirty && !this.#releaseId) {
        slider.input.value = slider.positions.indexOf(slider.value);
      }
      this.#showValue(slider);
    });
    this.#observer.observe(document.querySelector(".st-key-explorer"), {
      childList: true,
      subtree: true,
    });
    this.#draw();
    if (this.#sliders.every((slider) => slider.url !== this.#request?.url)) this.#abortRequest();
    clearTimeout(this.#prefetchTimer);
    if (this.#isDirty) this.#loadFrames(this.#activeSlider);
    else this.#prefetchTimer = setTimeout(() => this.#prefetch(), PREFETCH_DELAY_MS);
  }

  dispose() {
    clearTimeout(this.#prefetchTimer);
    clearTimeout(this.#releaseTimer);
    this.#abortRequest();
    this.#observer.disconnect();
    this.#overlay.clear();
    this.#root.remove();
  }

  #createSlider(settings) {
    const [element, name, output, input] = ["label", "span", "b", "input"].map((tag) =>
      document.createElement(tag),
    );
    Object.assign(input, { type: "range", max: settings.positions.length - 1 });
    input.ariaLabel = name.textContent = settings.label;
    element.className = "curve-slider";
    element.append(name, output, input);
    const slider = { ...settings, element, output, input, frames: [], isLoaded: false };
    for (const type of ["pointerenter", "focus"]) {
      input.addEventListener(type, () => this.#isDirty || this.#loadFrames(slider));
    }
    for (const type of ["pointerdown", "keydown"]) {
      input.addEventListener(type, () => (this.#isKeyboardInput = type === "keydown"));
    }
    input.oninput = () => {
      clearTimeout(this.#releaseTimer);
      [this.#activeSlider, this.#isDirty] = [slider, true];
      this.#showValue(slider);
      this.#draw();
      this.#loadFrames(slider);
    };
    // A drag that ends where it began fires no change event.
    input.onchange = input.onpointerup = () => {
      clearTimeout(this.#releaseTimer);
      const delayMs = this.#isKeyboardInput ? KEYBOARD_RELEASE_DELAY_MS : 0;
      this.#releaseTimer = setTimeout(() => this.#release(), delayMs);
    };
    return slider;
  }

  #getValue = (slider) => slider.positions[slider.input.valueAsNumber];

  #showValue({ input, output, texts }) {
    input.ariaValueText = output.textContent = texts[input.valueAsNumber];
  }

  #release() {
    if (!this.#isDirty) return;
    this.#isDirty = false;
    this.#releaseId = `${Date.now()}-${performance.now()}`;
    this.#abortRequest(); // leaves the server's processor to the script run
    const values = Object.fromEntries(this.#sliders.map((s) => [s.key, this.#getValue(s)]));
    this.setStateValue("release", { id: this.#releaseId, values });
  }

  // A slider's frames assume that the others have the values that the server last sent.
  #areFramesCurrent(slider) {
    return this.#sliders.every((other) => other === slider || this.#getValue(other) === other.value);
  }

  #draw() {
    const container = document.querySelector(".st-key-live-curves");
    const plot = container?.querySelector(".js-plotly-plot");
    const slider = this.#activeSlider;
    if (!plot?.layout || !slider) return;
    if (this.#sliders.every((s) => plot.layout.meta?.[s.key] === this.#getValue(s))) {
      this.#overlay.clear();
    } else if (this.#areFramesCurrent(slider)) {
      // While the batch loads, the nearest frame is shown. Its texts give its own value.
      const getDistance = (frame) => Math.abs(frame.index - slider.input.valueAsNumber);
      const [frame] = slider.frames.filter(Boolean).sort((a, b) => getDistance(a) - getDistance(b));
      if (frame) this.#overlay.draw(container, plot, frame, this.data.panelSize);
    }
    this.#observer.takeRecords(); // discards the overlay's own mutations
  }

  #abortRequest() {
    this.#request?.controller.abort();
    this.#request = undefined;
  }

  #prefetch() {
    const slider = [this.#activeSlider, ...this.#sliders].find((s) => s && !s.isLoaded);
    if (slider && !this.#request) this.#loadFrames(slider);
  }

  // One request runs at a time, and the slider in use preempts the others.
  async #loadFrames(slider) {
    const { url, frames, input } = slider;
    if (slider.isLoaded || this.#request?.url === url || !this.#areFramesCurrent(slider)) return;
    this.#abortRequest();
    const controller = new AbortController();
    this.#request = { url, controller };
    try {
      const response = await fetch(`${url}/${input.value}`, { signal: controller.signal });
      const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
      for (let text = "", chunk; !(chunk = await reader.read()).done; ) {
        const lines = (text + chunk.value).split("\n");
        text = lines.pop();
        for (const frame of lines.map((line) => JSON.parse(line))) frames[frame.index] ??= frame;
        this.#draw();
      }
    } catch (error) {
      // Without frames, the chart is still redrawn on release.
      if (!controller.signal.aborted) console.warn(`could not load ${url}`, error);
    }
    if (controller.signal.aborted) return;
    this.#request = undefined;
    slider.isLoaded = true;
    input.ariaBusy = false;
    this.#prefetch();
  }
}

// Streamlit calls this on every change of data, and the returned function only on unmount.
export default function ({ data, parentElement, setStateValue }) {
  const controller = controllers.get(parentElement) ?? new SliderController(parentElement);
  controllers.set(parentElement, controller);
  controller.update(data, setStateValue);
  return () => {
    controllers.delete(parentElement);
    controller.dispose();
  };
}
