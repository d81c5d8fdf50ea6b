// On a tablet or a phone, collapse the sidebar at load and after each navigation. Streamlit does so
// only below 768 px, and not once the user has expanded it.
if (!window.tsunamiSidebar) {
  window.tsunamiSidebar = true;

  const narrowScreen = matchMedia("(max-width: 900px)");
  const collapseIfNarrow = () => {
    if (!narrowScreen.matches) return;
    document.querySelector('[data-testid="stSidebarCollapseButton"] button')?.click();
  };
  collapseIfNarrow();
  narrowScreen.addEventListener("change", collapseIfNarrow);
  document.addEventListener("click", ({ target }) => {
    // The timeout lets Streamlit's own handler collapse it first; a second click would expand it.
    if (target.closest?.('[data-testid="stSidebarNavLink"]')) setTimeout(collapseIfNarrow);
  });
}
