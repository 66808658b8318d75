// A page that is pinched shows only a part of each photo.

const viewport = window.visualViewport;
const notice = document.getElementById("zoomed");

export const isZoomed = () => viewport?.scale > 1.01;

export function watchZoom(onChange, signal) {
  viewport?.addEventListener("resize", onChange, { signal });
}

/** Over the part that can be seen, at its usual size. */
function placeNotice() {
  notice.hidden = !isZoomed();
  if (!notice.hidden) {
    notice.style.transform = `translate(${viewport.offsetLeft}px, ${viewport.offsetTop}px) scale(${1 / viewport.scale})`;
  }
}

for (const change of ["resize", "scroll"]) viewport?.addEventListener(change, placeNotice);
placeNotice();
