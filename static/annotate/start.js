// Starts the page, or says that this browser cannot run it. Its syntax is old on purpose: it must run in any browser.

(function () {
  var script = document.createElement("script");
  var needs = [
    "noModule" in script,
    window.fetch,
    window.AbortSignal && AbortSignal.timeout, // the newest of them, which came after all the syntax that we use
    window.crypto && crypto.getRandomValues,
    window.PerformanceObserver,
    window.PointerEvent,
    window.requestAnimationFrame,
    window.URL && URL.createObjectURL,
    Array.prototype.at,
    Element.prototype.replaceChildren,
    HTMLImageElement.prototype.decode,
  ];
  if (needs.every(Boolean)) {
    script.type = "module";
    script.src = JSON.parse(document.getElementById("config").textContent).script;
    document.body.appendChild(script);
  } else {
    document.getElementById("waiting").setAttribute("hidden", "");
    document.getElementById("unsupported").removeAttribute("hidden");
    document.body.setAttribute("data-screen", "unsupported");
  }
})();
