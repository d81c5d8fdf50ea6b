// The map component of map_view.py. It owns its deck.gl instance, and uses only public APIs.
const TILE_PX = 512;
const FIT_FRACTION = 0.9;
const MAX_FIT_ZOOM = 18;
const MAX_ZOOM = 20;
const MAX_SCALE_BAR_PX = 140;
const MIN_HEIGHT_PX = 280;
const BOTTOM_MARGIN_PX = 12;
const LABEL_SPACING_PX = 28;
const MAP_AREA_PER_FACILITY_PX2 = 30000;

// These outlive a remount, but not the browser tab, so an online background is never stored as on.
const memory = (window.tsunamiMaps ??= { views: new Map(), backgrounds: new Map() });
const maps = new WeakMap();

function loadLibrary(url) {
  memory.library ??= new Promise((resolve, reject) => {
    const script = Object.assign(document.createElement("script"), { src: url });
    script.onload = () => resolve(window.deck);
    script.onerror = () => {
      memory.library = undefined;
      reject(new Error(`Could not load ${url}`));
    };
    document.head.append(script);
  });
  return memory.library;
}

function appendElement(parent, tag, className, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), { className }, properties));
}

class TownMap {
  constructor(root) {
    this.root = root;
    this.frame = appendElement(root, "div", "map-frame");
    this.frame.dataset.testid = "map";
    for (const name of ["canvas", "labels", "backgrounds", "zoom", "credit"]) {
      this[name] = appendElement(this.frame, "div", `map-${name}`);
    }
    this.scaleBar = appendElement(this.frame, "div", "scale-bar");
    this.legend = appendElement(root, "div", "map-legend");
    this.labelItems = [];
    this.listeners = new AbortController();
    window.addEventListener("resize", () => this.resize(), { signal: this.listeners.signal });
    // The content above the map decides how much of the window is left for it.
    this.observer = new ResizeObserver(() => requestAnimationFrame(() => this.resize()));
    for (const element of [root, root.closest(".stMainBlockContainer")]) {
      if (element) this.observer.observe(element);
    }
  }

  async update(data, reportClick) {
    const previous = this.data;
    Object.assign(this, { data, reportClick });
    const hasChanged = (name) => JSON.stringify(previous?.[name]) !== JSON.stringify(data[name]);
    if (hasChanged("legend")) this.legend.innerHTML = data.legend; // escaped by map_view.py
    if (hasChanged("labels")) this.createLabels();
    this.resize();
    this.library = await loadLibrary(data.libraryUrl);
    if (this.data !== data || this.listeners.signal.aborted) return;
    this.deck ??= this.createDeck();
    this.createButtons();
    this.drawLayers();
    this.restoreView();
  }

  dispose() {
    this.listeners.abort();
    this.observer.disconnect();
    this.deck?.finalize();
    this.root.remove();
  }

  createDeck() {
    const { Deck, JSONConverter } = this.library;
    this.converter = new JSONConverter({ configuration: { classes: this.library } });
    return new Deck({
      parent: this.canvas,
      controller: true,
      viewState: this.getRequestedView(),
      // deck.gl also reports a resize, which is not the user's move and must not stop the refit.
      onViewStateChange: ({ viewState, interactionState }) => {
        if (Object.values(interactionState ?? {}).some(Boolean)) this.moveTo(viewState);
      },
      getTooltip: ({ object }) => object && { text: object.properties.t, style: { color: "#fff" } },
      getCursor: ({ isHovering }) => (isHovering ? "pointer" : "grab"),
      pickingRadius: 3,
      onClick: ({ object, coordinate }) => {
        if (!object) return;
        const { row } = object.properties;
        if (row !== undefined) return this.reportClick(row);
        const [longitude, latitude] = coordinate;
        this.moveTo({ ...this.view, longitude, latitude, zoom: this.data.detailZoom });
      },
    });
  }

  resize() {
    if (!this.root.isConnected) return;
    const scrollPx = this.root.closest(".stMain")?.scrollTop ?? 0;
    const topPx = this.root.getBoundingClientRect().top + scrollPx;
    const freePx = window.innerHeight - topPx - this.legend.offsetHeight - BOTTOM_MARGIN_PX;
    this.frame.style.height = `${this.data.height ?? Math.max(freePx, MIN_HEIGHT_PX)}px`;
    if (this.deck) this.restoreView();
  }

  // The view that fits `view.extent`, a rectangle of the unit square, or else `view` itself.
  getRequestedView({ extent, ...view } = this.data.view) {
    const pitch = this.data.pitch;
    if (!extent) return { ...view, pitch };
    const { clientWidth, clientHeight } = this.frame;
    const scale = Math.min(clientWidth / extent[0], clientHeight / extent[1]) || TILE_PX;
    const zoom = Math.min(Math.log2((FIT_FRACTION * scale) / TILE_PX), MAX_FIT_ZOOM);
    return { ...view, zoom, pitch };
  }

  // The user's view holds until Python requests another. Until the user moves, a resize refits.
  restoreView() {
    let saved = memory.views.get(this.data.key);
    if (saved?.request !== JSON.stringify(this.data.view)) {
      saved = undefined;
      memory.views.delete(this.data.key);
    }
    if (saved && saved.pitch !== this.data.pitch) {
      return this.moveTo({ ...saved.view, pitch: this.data.pitch, bearing: 0 });
    }
    this.showView(saved?.view ?? this.getRequestedView(saved?.target));
  }

  saveView(state) {
    const { key, view, pitch } = this.data;
    memory.views.set(key, { request: JSON.stringify(view), pitch, ...state });
  }

  moveTo({ longitude, latitude, zoom, pitch, bearing }) {
    const view = { longitude, latitude, zoom: Math.max(Math.min(zoom, MAX_ZOOM), 0), pitch, bearing };
    this.saveView({ view });
    this.showView(view);
  }

  showView(view) {
    this.view = view;
    this.deck.setProps({ viewState: { ...view, maxZoom: MAX_ZOOM } });
    const { clientWidth: width, clientHeight: height } = this.frame;
    const viewport = new this.library.WebMercatorViewport({ ...view, width, height });
    this.drawScaleBar(viewport);
    this.placeLabels(viewport);
  }

  get background() {
    const { backgrounds, town } = this.data;
    return backgrounds.find(({ name }) => name === memory.backgrounds.get(town)) ?? backgrounds[0];
  }

  createButtons() {
    const { backgrounds, town, text } = this.data;
    const signature = JSON.stringify([backgrounds.map(({ label }) => label), text, town]);
    if (signature === this.buttonSignature) return;
    this.buttonSignature = signature;
    this.backgrounds.replaceChildren();
    for (const { name, label, help } of backgrounds) {
      const onclick = () => {
        memory.backgrounds.set(town, name);
        this.drawLayers();
      };
      appendElement(this.backgrounds, "button", "", { name, textContent: label, title: help, onclick });
    }
    const zoomBy = (step) => this.moveTo({ ...this.view, zoom: this.view.zoom + step });
    const fitTown = () => {
      this.saveView({ target: this.data.townView, pitch: this.data.pitch });
      this.restoreView();
    };
    this.zoom.replaceChildren();
    for (const [textContent, title, onclick] of [
      ["+", text.zoomIn, () => zoomBy(1)],
      ["−", text.zoomOut, () => zoomBy(-1)],
      ["⤢", text.wholeTown, fitTown],
    ]) {
      appendElement(this.zoom, "button", "", { textContent, title, ariaLabel: title, onclick });
    }
  }

  makeImageLayer(id, url, properties) {
    const { TileLayer, BitmapLayer } = this.library;
    const renderSubLayers = ({ id, data, tile: { boundingBox } }) =>
      new BitmapLayer({
        id,
        image: data,
        bounds: boundingBox.flat(),
        parameters: { depthCompare: "always", depthWriteEnabled: false },
      });
    return new TileLayer({ id, data: url, maxCacheSize: 60, renderSubLayers, ...properties });
  }

  drawLayers() {
    const { name, groundUrl, groundMaxZoom, onlineUrl, credit = "" } = this.background;
    for (const button of this.backgrounds.children) button.ariaPressed = button.name === name;
    this.credit.textContent = credit;
    const onTileError = () => {
      if (this.background.name === name) this.credit.textContent = `${this.data.text.offline} ${credit}`;
    };
    // The first ground tile samples the flood, which must not delay the buildings.
    const onViewportLoad = () => {
      if (!this.hasBuildings) setTimeout(() => this.listeners.signal.aborted || this.drawLayers());
      this.hasBuildings = true;
    };
    const overlays = this.converter.convert({ layers: JSON.parse(this.data.layers) }).layers;
    const layers = [
      onlineUrl && this.makeImageLayer(name, onlineUrl, { tileSize: 256, maxZoom: 19, onTileError }),
      groundUrl &&
        this.hasBuildings &&
        this.makeImageLayer("ground", groundUrl, {
          tileSize: TILE_PX,
          maxZoom: groundMaxZoom,
          maxRequests: 3, // leaves connections for the buildings while the flood is sampled
          refinementStrategy: onlineUrl ? "no-overlap" : "best-available",
        }),
      ...overlays.map((layer) => (layer.id === "buildings" ? layer.clone({ onViewportLoad }) : layer)),
    ];
    this.deck.setProps({ layers });
  }

  drawScaleBar({ pitch, metersPerPixel }) {
    this.scaleBar.hidden = pitch > 0; // the scale is not uniform across a tilted view
    const maxLengthM = MAX_SCALE_BAR_PX * metersPerPixel;
    const powerOfTen = 10 ** Math.floor(Math.log10(maxLengthM));
    const lengthM = powerOfTen * [5, 2, 1].find((factor) => factor * powerOfTen <= maxLengthM);
    this.scaleBar.textContent = lengthM >= 1000 ? `${lengthM / 1000} km` : `${lengthM} m`;
    this.scaleBar.style.width = `${lengthM / metersPerPixel}px`;
  }

  createLabels() {
    const context = document.createElement("canvas").getContext("2d");
    context.font = "600 14px sans-serif"; // at least as wide as any label's font
    this.labelItems = this.data.labels.map(([kind, text, position]) => {
      return { kind, text, position, width: context.measureText(text).width + 10 };
    });
  }

  // Labels are in order of priority. One that would cover an earlier one waits for a higher zoom.
  placeLabels(viewport) {
    const placed = [];
    let facilityCount = (viewport.width * viewport.height) / MAP_AREA_PER_FACILITY_PX2;
    for (const item of this.labelItems) {
      if (item.kind === "facility" && facilityCount < 1) break;
      const [x, y] = viewport.project(item.position);
      if (x < 0 || x > viewport.width || y < 0 || y > viewport.height) continue;
      const isCovered = placed.some(
        (other) =>
          Math.abs(other.x - x) < (other.width + item.width) / 2 &&
          Math.abs(other.y - y) < LABEL_SPACING_PX,
      );
      if (isCovered) continue;
      placed.push({ ...item, x, y });
      if (item.kind === "facility") facilityCount -= 1;
    }
    this.labels.replaceChildren();
    for (const { kind, text, x, y } of placed) {
      const label = appendElement(this.labels, "span", `map-${kind}`, { textContent: text });
      Object.assign(label.style, { left: `${x}px`, top: `${y}px` });
    }
  }
}

export default function renderMap({ parentElement, data, setTriggerValue }) {
  if (!maps.has(parentElement)) {
    maps.set(parentElement, new TownMap(appendElement(parentElement, "div", "town-map")));
  }
  const map = maps.get(parentElement);
  map.update(data, (row) => data.isSelectable && setTriggerValue("row", row));
  return () => {
    maps.delete(parentElement);
    map.dispose();
  };
}
