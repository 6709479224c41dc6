// Dash drops a callback whose request fails, without a word. This says so, and asks again until the server answers.
(() => {
  const FIRST_PAUSE = 250, LONGEST_PAUSE = 4000, FIRST_PATIENCE = 20000;  // milliseconds
  const RETRYING = "The server does not answer, so this page may be out of date. Trying again…";
  const GIVEN_UP = "The server did not answer, so your last click may have had no effect. Reload the page to see.";
  const plainFetch = window.fetch;
  const newest = new Map();  // the unanswered request for each callback's outputs
  const nothingNew = () => new Response(null, { status: 204 });
  let givenUp = false;

  function show() {
    const waiting = [...newest.values()], failing = waiting.some(request => request.failed);
    document.documentElement.classList.toggle("asking", waiting.some(request => request.forView));
    document.documentElement.classList.toggle("disconnected", failing);
    const text = failing ? RETRYING : givenUp ? GIVEN_UP : "", notice = document.getElementById("connection");
    if (text === (notice?.textContent ?? "")) return;
    notice?.remove();
    const props = { id: "connection", className: "card notice", role: "alert", textContent: text };
    if (text) document.body.append(Object.assign(document.createElement("div"), props));
  }

  // When a log-in has ended, reloading leads to the form and back here.
  const loggedIn = response => (response.status === 401 && location.reload(), response);

  async function whole(url, init) {
    const response = loggedIn(await plainFetch(url, init));
    if (!response.ok && response.status !== 401) throw new Error(response.statusText);
    await response.clone().arrayBuffer();  // a connection may break after the headers
    return response;
  }

  async function untilAnswered(url, init, output) {
    const own = { failed: newest.get(output)?.failed, forView: output.endsWith("-view.data") };
    newest.set(output, own);
    show();
    // A newer request takes over: sent after it, this one would make the server remember older settings.
    for (let pause = FIRST_PAUSE, patience = FIRST_PATIENCE; newest.get(output) === own; pause = Math.min(2 * pause, LONGEST_PAUSE)) {
      try {
        const response = await whole(url, { ...init, signal: AbortSignal.timeout(patience) });
        if (newest.get(output) === own) newest.delete(output);
        show();
        return response;
      } catch (error) {
        if (error.name === "TimeoutError") patience *= 2;  // the server may only be slow
        own.failed = true;
        show();
        await new Promise(resolve => setTimeout(resolve, pause));
      }
    }
    return nothingNew();
  }

  async function once(url, init) {
    const response = await whole(url, init).catch(() => null);
    givenUp = !response;
    show();
    return response ?? nothingNew();
  }

  window.fetch = (url, init) => {
    if (!String(url).includes("_dash-update-component")) return plainFetch(url, init).then(loggedIn);
    // A callback with no output of its own ("@" marks a shared one) changes something, which must not happen twice.
    const { output } = JSON.parse(init.body);
    return output.includes(".") && !output.includes("@") ? untilAnswered(url, init, output) : once(url, init);
  };

  // What the page that was left still waits for is of no use to the next.
  addEventListener("amoeboid-visit", () => {
    newest.clear();
    givenUp = false;
    show();
  });
})();
