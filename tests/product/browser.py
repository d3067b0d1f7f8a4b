"""What a user does in the browser, for the tests that drive Chromium."""

import re

from tests.product.servers import eventually

PASSWORD = "a long password"


def click(tab, name, role="button"):
    tab.get_by_role(role, name=name).first.click()


def fill(tab, button="Save", **fields):
    for name, value in fields.items():
        field = tab.locator(f"[name={name}]")
        field.select_option(label=value) if field.evaluate("f => f.tagName") == "SELECT" else field.fill(value)
    click(tab, button)


def set_up(tab, product):
    tab.goto(re.search(r"http\S+/welcome/\S+", product.log.read_text())[0])
    fill(tab, username="root", password1=PASSWORD, password2=PASSWORD)
    click(tab, "Add a site", "link")
    fill(tab, name="Pit", time_zone="Europe/Oslo")
    click(tab, "Add a machine", "link")
    fill(tab, name="<b>CAT", bucket_m3="2", material="Gravel", target_m3="1000")
    click(tab, "Add a camera", "link")
    fill(tab, name="North")
    click(tab, "Set-up", "link")
    click(tab, "Add a shift", "link")
    fill(tab, name="Short", start="08:00", end="08:04")
    click(tab, "Add a person", "link")
    fill(tab, username="manager", password=PASSWORD, role="Manager")


def shown(tab, name):
    return float(re.match(r"[\d.]+", tab.locator(f"[data-figure={name}]").inner_text())[0])


def expect_playing(tab):
    """The player comes last in a page. Review may show a question's clip before it."""
    eventually(lambda: tab.locator("video").last.evaluate("video => video.currentTime > 0.2"), 60)


def drag(tab, start, end):
    tab.mouse.move(*start)
    tab.mouse.down()
    tab.mouse.move(*end, steps=3)
    tab.mouse.up()
