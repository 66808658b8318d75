"""Firefox through Marionette, behind the few methods of a Playwright page that Participant uses."""

from contextlib import contextmanager

from marionette_driver import By
from marionette_driver.marionette import Marionette


class FirefoxPage:
    def __init__(self, marionette):
        self.marionette = marionette
        self.keyboard = self

    def goto(self, url):
        self.marionette.navigate(url)

    def evaluate(self, expression):
        return self.marionette.execute_script(f"return {expression}", sandbox=None)

    def click(self, selector):
        self.marionette.find_element(By.CSS_SELECTOR, selector).click()

    def press(self, key):
        key = " " if key == "Space" else key
        self.marionette.actions.sequence("key", "keyboard").key_down(key).key_up(key).perform()

    def visit_another(self, kind):
        """Open a "tab" or a "window" in front, then close it and come back."""
        own = self.marionette.current_window_handle
        self.marionette.switch_to_window(self.marionette.open(type=kind, focus=True)["handle"])
        self.marionette.close()
        self.marionette.switch_to_window(own)


@contextmanager
def firefox_page(binary, folder):
    # Port 0 takes a free one. The test mode would have every window believe that it has the focus.
    marionette = Marionette(
        bin=binary,
        port=0,
        headless=True,
        workspace=str(folder),
        gecko_log=str(folder / "gecko.log"),
        prefs={"focusmanager.testmode": False},
    )
    try:
        marionette.start_session()
        yield FirefoxPage(marionette)
    finally:
        marionette.cleanup()
