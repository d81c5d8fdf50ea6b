// Gives page.js a round trip to the server, which handles reruns in the order of their requests.
export default function ({ data, setStateValue }) {
  window.runBarrier = { send: (id) => setStateValue("id", id), confirmedId: data.id };
}
