// Click ordering and figure downloads, for which Streamlit has no Python API.
// Streamlit can insert this script more than once, so a global flag guards the setup.
if (!window.tsunamiDamage) {
  window.tsunamiDamage = true;

  // Streamlit sends a typed value when its field loses focus, and the rerun that follows replaces
  // every button's callback and download. A click that overtakes that rerun gets the old values,
  // or a download that no longer exists. So such a click is deferred until the rerun has finished.
  const ACTION_SELECTOR = ":is(.stButton, .stDownloadButton) button, .save-figure";
  const NAVIGATION_SELECTOR =
    '.stButtonGroup button, [data-testid="stSidebarNavLink"], [data-testid="stPageLink-NavLink"]';
  const EDITOR_SELECTOR = "input, textarea, .stDataFrame *";
  const COMMIT_DELAY_MS = 250; // the data editor debounces its edits by 150 ms
  const POLL_INTERVAL_MS = 30;
  const NAVIGATION_TIMEOUT_MS = 3000; // the user must be able to leave a slow page
  const BARRIER_RETRY_MS = 1000;
  const MAX_BARRIER_ATTEMPTS = 10;
  let isEditPending = false;
  let lastEditTime = 0;
  let isRunExpected = false; // the DOM does not show a rerun that was requested and has not started
  let lastClickedControl;
  let clickQueue = Promise.resolve();
  let isReplaying = false;

  const getAppState = () => document.querySelector(".stApp")?.dataset ?? {};
  const isConnected = () => getAppState().testConnectionState === "CONNECTED";
  const isRunning = () =>
    isConnected() && ["running", "rerunRequested"].includes(getAppState().testScriptState);
  new MutationObserver(() => (isRunExpected &&= !isRunning())).observe(document.body, {
    subtree: true,
    attributeFilter: ["data-test-script-state"],
  });

  const waitUntil = async (isDone, deadline) => {
    while (!isDone() && deadline > performance.now()) {
      await new Promise((resolve) => setTimeout(resolve, POLL_INTERVAL_MS));
    }
  };

  // The server echoes the barrier's id after every rerun that was requested before it.
  const waitUntilIdle = async (timeoutMs) => {
    const deadline = performance.now() + timeoutMs;
    await waitUntil(() => performance.now() - lastEditTime > COMMIT_DELAY_MS, deadline);
    const editTime = lastEditTime;
    let id;
    const isConfirmed = () => !isConnected() || (id && window.runBarrier?.confirmedId === id);
    for (let attempt = 0; MAX_BARRIER_ATTEMPTS > attempt && !isConfirmed(); attempt++) {
      await waitUntil(() => !isRunning(), deadline);
      if (isConfirmed() || performance.now() > deadline) break;
      id ??= String(performance.timeOrigin + performance.now());
      window.runBarrier?.send(id);
      await waitUntil(isConfirmed, Math.min(deadline, performance.now() + BARRIER_RETRY_MS));
    }
    await waitUntil(() => !isRunning(), deadline);
    isEditPending = lastEditTime !== editTime;
  };

  const recordEdit = () => {
    isEditPending = true;
    lastEditTime = performance.now();
    lastClickedControl = undefined;
  };
  for (const type of ["input", "change", "keydown", "paste", "pointerdown"]) {
    const recordIfEditing = () => document.activeElement?.matches(EDITOR_SELECTOR) && recordEdit();
    window.addEventListener(type, recordIfEditing, true);
  }

  // A rerun can remount a control, so it is identified by its page, widget key and label.
  const getControlId = (control) => {
    const key = control.closest(".stElementContainer")?.className.match(/st-key-\S+/);
    return [location.pathname, key, control.textContent].join("\n");
  };
  const findControl = (id) => {
    const controls = document.querySelectorAll(`${ACTION_SELECTOR}, ${NAVIGATION_SELECTOR}`);
    const matches = [...controls].filter(
      (control) => control.checkVisibility() && getControlId(control) === id,
    );
    return matches.length === 1 ? matches[0] : undefined;
  };

  const deferClick = (control, timeoutMs) => {
    const id = getControlId(control);
    control.dataset.clickDeferred = "";
    clickQueue = clickQueue.then(async () => {
      await waitUntilIdle(timeoutMs);
      isReplaying = true;
      (control.isConnected && getControlId(control) === id ? control : findControl(id))?.click();
      isReplaying = false;
      delete control.dataset.clickDeferred;
    });
  };

  const interceptClick = (event) => {
    const control = event.target.closest?.(`${ACTION_SELECTOR}, ${NAVIGATION_SELECTOR}`);
    const isRerunPending = isRunExpected || isRunning();
    isRunExpected = true; // any click may be on a widget
    if (!control || isReplaying || event.ctrlKey || event.metaKey || event.shiftKey) return;
    if (control.closest('[class*="st-key-cancel-"]')) return;
    const isAction = control.matches(ACTION_SELECTOR);
    // Deferring the second click of a double click would apply it to the result of the first.
    const isRepeated = control === lastClickedControl && !control.closest(".stDownloadButton");
    const isDeferred = "clickDeferred" in control.dataset;
    lastClickedControl = control;
    const mustWait = isEditPending || (isAction && !isRepeated && isRerunPending);
    if (!isDeferred && !mustWait) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    if (!isDeferred) deferClick(control, isAction ? Infinity : NAVIGATION_TIMEOUT_MS);
  };
  window.addEventListener("click", interceptClick, true);

  document.addEventListener("click", ({ target }) => {
    if (!target.matches(".save-figure")) return;
    const plot = target.closest('[class*="st-key-chart-"]').querySelector(".js-plotly-plot");
    const { width, height } = plot.layout;
    const filename = target.dataset.fileStem;
    window.Plotly.downloadImage(plot, { format: target.value, width, height, scale: 2, filename });
  });
}
