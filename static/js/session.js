// What a page's scripts do when the login has ended, and how they say something wherever the page is scrolled to.

/** From the cookie, since signing in again in another tab outdates the token in the page. */
export const csrfToken = () => document.cookie.match(/(?:^|; )howhard_csrf=([^;]+)/)?.[1] ?? "";

export const isSignedOut = (response) => response?.status === 401 || (response?.redirected && new URL(response.url).pathname === "/login/");

let hasTold = false;

/** A page that `holdsWork` stays, and the researcher signs in beside it. */
export function toSignIn(holdsWork) {
  const address = `/login/?${new URLSearchParams({ next: location.pathname + location.search })}`;
  if (!holdsWork) return location.assign(address);
  if (!hasTold) tell("Your login has ended. Sign in, then come back here and go on.", { link: "Sign in in a new tab", address, isError: true });
  hasTold = true;
}

export function tell(text, { link, address, isError }) {
  const made = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const notice = made("div", { className: isError ? "notice error" : "notice" });
  const onclick = () => notice.remove();
  notice.append(made("button", { className: "button small dismiss", textContent: "Dismiss", onclick }), `${text} `, made("a", { href: address, target: "_blank", textContent: link }));
  document.getElementById("told").append(notice);
}
