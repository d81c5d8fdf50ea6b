// Reports the largest of data.widths that fits the container, if it differs from data.width.
const observers = new WeakMap();

export default function ({ data, parentElement, setStateValue }) {
  let reportedWidth = data.width;
  const observer = new ResizeObserver(([{ contentRect }]) => {
    const width = data.widths.find((width) => width <= contentRect.width) ?? data.widths.at(-1);
    if (contentRect.width === 0 || width === reportedWidth) return;
    reportedWidth = width;
    setStateValue("width", width);
  });
  observers.get(parentElement)?.disconnect();
  observers.set(parentElement, observer);
  observer.observe(parentElement);
  return () => observer.disconnect();
}
